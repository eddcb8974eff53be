/* SplitMix64: the same numbers for a seed on every host. */
#pragma once

#include <stdint.h>

struct random {
	uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15U;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
	return bits ^ (bits >> 31);
}

/* A number in [0, @count). The bias is negligible for the counts that we use. */
static inline uint64_t random_below(struct random *random, uint64_t count)
{
	return count > 1 ? random_next(random) % count : 0;
}
