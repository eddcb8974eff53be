/* Whether a process grows: samples from /proc, taken at even steps through a run. */
#pragma once

#include "base/error.h"

#define GROWTH_SAMPLES 500

enum resource {
	RESOURCE_MEMORY,
	RESOURCE_MAPPED,
	RESOURCE_THREADS,
	RESOURCE_DESCRIPTORS,
	RESOURCE_COUNT,
};

struct growth {
	int64_t pid;
	size_t count;
	double samples[RESOURCE_COUNT][GROWTH_SAMPLES];
};

int growth_sample(struct growth *growth, struct error *err);
/* Prints each fifth of the run. It fails if the last holds more than the second, the first warm
 * one. */
int growth_judge(struct growth *growth, struct error *err);
