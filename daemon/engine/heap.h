/* Keeps malloc from holding on to what the daemon needed only for a while. */
#pragma once

#include <malloc.h>

/*
 * Left alone, glibc gives threads up to eight arenas for each core, and lets each keep more the
 * more it was once asked for. In time, every arena has had a job's thread. Call this before any
 * thread.
 */
static inline void heap_configure(void)
{
	mallopt(M_ARENA_MAX, 4);
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 256 << 10);
}

/* For after large work: gives back the free pages that lie between those in use. */
static inline void heap_shrink(void)
{
	malloc_trim(0);
}
