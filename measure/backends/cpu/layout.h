/*
 * Where a kernel's buffers, code and heap lie in this process. Caches and branch predictors go by
 * address, so one build runs faster at some addresses than at others. These draw them at random.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whole pages with no mapping on either side, so that an overrun past a guard band crashes. */
struct mapping {
	unsigned char *start;
	size_t bytes;
	size_t gap_before, gap_after;
	bool has_moved;
};

/* Returns 0, or -1 with errno set. */
int mapping_create(struct mapping *mapping, size_t bytes);
/*
 * Gives the same pages another address, if it can. A later use of the address that they had at
 * first ends the process with STALE_POINTER_STATUS.
 */
void mapping_move(struct mapping *mapping);
void mapping_free(const struct mapping *mapping);

/* What is taken only so that later allocations land elsewhere. Start from a zeroed one. */
struct padding {
	struct padding_block *blocks;
};

/* Displaces the next library to be loaded, and the next blocks that malloc() gives. */
void padding_grow(struct padding *padding);
void padding_free(struct padding *padding);

/* A multiple of 16, to lower the stack by. */
#define MAX_STACK_OFFSET ((size_t)128 << 10)
size_t draw_stack_offset(void);

/* Fills the stack below the caller, and all that malloc() gives until the second is called. */
void poison_uninitialised(uint8_t byte);
void stop_poisoning(void);
