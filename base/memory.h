/*
 * A program exits when memory runs out: all that it has acknowledged is on disk. Two kinds of code
 * use malloc() and report instead: what libautotune calls, and what allocates a size that input
 * sets.
 */
#pragma once

#include "base/error.h"

/*
 * Each main() calls this first. From then on jansson, struct text and format_string() never fail
 * for lack of memory. jansson must not: its parser would drop a character and go on.
 */
void memory_exit_on_failure(void);

/* Returns @memory, from an allocator that gives NULL on failure. */
void *or_exit(void *memory) ALLOCATES;

void *xmalloc(size_t size) ALLOCATES;
void *xcalloc(size_t count, size_t size) ALLOCATES;
void *xmemdup(const void *bytes, size_t count) ALLOCATES;
char *xstrdup(const char *string) ALLOCATES;
char *xstrndup(const char *string, size_t length) ALLOCATES;

/* Makes room for item number @count in the heap array at @address. */
void array_grow(void *address, size_t *capacity, size_t count, size_t item_size);
