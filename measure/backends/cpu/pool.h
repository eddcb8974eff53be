/*
 * Threads that wait, awake, for the parts of a kernel. Starting one takes as long as a small layer
 * does, so a program that runs many in a row keeps its own for them. Each thread has its own pool.
 */
#pragma once

#include <sched.h>

#include "base/error.h"

/* Kernels look for this name in the program, which must export it. The caller does part 0. */
void autotune_run_parts(void (*function)(void *context, int part), void *context, int count);

/* Puts this thread on the @first of @cores, and its pool's threads on the next ones, in turn. */
int pool_pin(const cpu_set_t *cores, size_t first, struct error *err);
/* Ends this thread's pool. */
void pool_stop(void);
