/*
 * Memory for packing, for a kernel whose signature has no room for it. One block is kept between
 * calls, since a new one costs a page fault for every page. Calls may overlap: the second
 * allocates.
 */
#pragma once

#include <stddef.h>

void *aligned_alloc(size_t alignment, size_t bytes);
void free(void *block);

static void *spare_workspace;

/* @bytes must be the same every time. NULL if memory ran out. */
static inline void *workspace_take(size_t bytes)
{
	void *block = __atomic_exchange_n(&spare_workspace, NULL, __ATOMIC_ACQUIRE);

	return block ? block : aligned_alloc(4096, (bytes + 4095) / 4096 * 4096);
}

static inline void workspace_return(void *block)
{
	free(__atomic_exchange_n(&spare_workspace, block, __ATOMIC_ACQ_REL));
}

__attribute__((destructor)) static void workspace_release(void)
{
	workspace_return(NULL);
}
