/* The file that is compiled: the kernel's source, and then functions that call its entries. */
#pragma once

#include "measure/device/backend.h"

/* It exports this array: for each call, a function that takes an array of pointers. */
#define CPU_ENTRIES "autotune_entries"

int cpu_write_source(const struct build *build, const char *path, struct error *err);
/*
 * C cannot ask for the type of a parameter, but a compiler names it when it warns of a mismatch.
 * ERR_CANDIDATE if the @log of a build that succeeded shows a type that contradicts the task.
 */
int cpu_check_signature(const struct build *build, const char *log, struct error *err);
