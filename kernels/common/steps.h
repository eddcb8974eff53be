/* What every product does in each step along its sum, beside multiplying. */
#pragma once

#include "vector.h"

/*
 * With only 16 registers, GCC lets the last sums take over B's and then moves them back, and it
 * keeps elements of A that a later step shares, at the cost of spilling sums.
 */
INLINE void end_step(vector of_b)
{
#if defined(__AVX__) && !defined(__AVX512F__) && !defined(__clang__) && VEC <= 32
	__asm__ volatile("" : : "x"(of_b) : "memory");
#endif
	(void)of_b;
}

/*
 * Brings later work into the L2 cache at an even pace, since a burst would stall the core: @lines
 * from *@later on, in one of each @period steps. *@wait counts those down, from 1.
 */
INLINE void fetch_in_turn(const real **later, size_t *wait, size_t lines, size_t period)
{
	if (lines == 0 || --*wait > 0)
		return;
	UNROLLED
	for (size_t line = 0; line < lines; line++, *later += LINE)
		__builtin_prefetch(*later, 0, 2);
	*wait = period;
}

/*
 * The pace at which @tiles tiles together bring in a panel as large as the one that they share.
 * Whole lines, since a second prefetch of a line that is on its way costs as much as the first.
 */
#define LINES_TO_FETCH(tiles) DIVIDE_UP(NR, (tiles)*LINE)
#define STEPS_PER_FETCH(tiles) LARGER((tiles)*LINE / NR, 1)
/* The elements that one of them brings in over so many @steps. */
#define FETCHED_IN(steps, tiles) \
	(DIVIDE_UP(steps, STEPS_PER_FETCH(tiles)) * LINES_TO_FETCH(tiles) * LINE)
