/* The file that is compiled: the kernel's source, and then functions that call its entries. */
#pragma once

#include "measure/device/backend.h"

/* It exports this array: for each call, a function that takes an array of pointers. */
#define CPU_ENTRIES "autotune_entries"

int cpu_write_source(const struct build *build, const char *path, struct error *err);
