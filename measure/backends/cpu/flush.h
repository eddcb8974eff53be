/* Takes memory out of the CPU's caches. It needs only libc, so that other CPUs can be emulated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define FLUSH_BY_EVICTION "evict"

/* The instruction's name, or FLUSH_BY_EVICTION if there is none or AUTOTUNE_FLUSH asks for it. */
const char *flush_method(void);
/* Flushes from every level of every core, and waits. Not for FLUSH_BY_EVICTION. */
void flush_lines(const void *start, size_t bytes);
/* Evicts all else from the caches by reading @eviction_buffer, which must have been written. */
void flush_by_eviction(const void *eviction_buffer, size_t bytes);
