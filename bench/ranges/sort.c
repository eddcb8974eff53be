/* Sorts keys of 24 bits: by digits of BITS bits, or with BITS=0, by merging short sorted runs. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef BITS
#define BITS 0
#define RUN 8
#define UNROLL 1
#endif

#define KEY_BITS 24
#define MOST_KEYS 65536

#define PRAGMA(words) _Pragma(#words)
#define UNROLL_BY(count) PRAGMA(GCC unroll count)
#define UNROLLED UNROLL_BY(UNROLL)

static uint32_t spare[MOST_KEYS];

#if BITS
static void sort_digit(size_t n, const uint32_t *from, uint32_t *to, unsigned shift)
{
	uint32_t starts[(1 << BITS) + 1] = { 0 }, mask = (1 << BITS) - 1;

	UNROLLED
	for (size_t i = 0; i < n; i++)
		starts[(from[i] >> shift & mask) + 1]++;
	for (size_t i = 1; i <= mask; i++)
		starts[i] += starts[i - 1];
	UNROLLED
	for (size_t i = 0; i < n; i++)
		to[starts[from[i] >> shift & mask]++] = from[i];
}

void kernel(size_t n, const uint32_t *x, uint32_t *y)
{
	for (unsigned shift = 0; shift < KEY_BITS; shift += BITS) {
		uint32_t *to = (KEY_BITS - 1 - shift) / BITS % 2 ? spare : y;

		sort_digit(n, x, to, shift);
		x = to;
	}
}
#else
/* Each key's place is the number of keys before it, which needs no branch. */
static void sort_run(size_t n, const uint32_t *from, uint32_t *to)
{
	for (size_t i = 0; i < n; i++) {
		size_t place = 0;

		UNROLLED
		for (size_t j = 0; j < n; j++)
			place += from[j] < from[i] + (j < i);
		to[place] = from[i];
	}
}

static void merge(const uint32_t *from, uint32_t *to, size_t middle, size_t end)
{
	size_t low = 0, high = middle;

	while (low < middle && high < end) {
		size_t takes_high = from[high] < from[low];

		*to++ = from[takes_high ? high : low];
		high += takes_high;
		low += !takes_high;
	}
	memcpy(to, from + (low < middle ? low : high), (middle - low + end - high) * sizeof(*to));
}

void kernel(size_t n, const uint32_t *x, uint32_t *y)
{
	uint32_t *from = y, *to = spare, *swap;

	for (size_t at = 0; at < n; at += RUN)
		sort_run(n - at < RUN ? n - at : RUN, x + at, y + at);
	for (size_t run = RUN; run < n; run *= 2, swap = from, from = to, to = swap)
		for (size_t at = 0; at < n; at += 2 * run)
			merge(from + at, to + at, n - at < run ? n - at : run,
			      n - at < 2 * run ? n - at : 2 * run);
	if (from != y)
		memcpy(y, from, n * sizeof(*y));
}
#endif
