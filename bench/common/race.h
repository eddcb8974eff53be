/* Rivals timed in turns, in shuffled rounds. It shares no measuring code with the tuner. */
#pragma once

#include <stddef.h>

#define MAX_RUNNERS 40

struct runner {
	char name[96];
	void (*run)(void *context);
	void *context;
};

struct race {
	struct runner runners[MAX_RUNNERS];
	size_t count;
	double operations; /* of one call */
	double wanted_seconds;
	size_t least_rounds; /* 0 for the usual, which is too many for a very slow rival */
	double rest_seconds; /* before each turn */
	double (*take_turn)(
		const struct runner *runner); /* NULL to time calls by the host's clock */
};

/*
 * Prints a line for each runner: its name, its GFLOP/s, and the first one's speed over its speed.
 */
void race_run(const struct race *race);
void stay_on_one_core(void);
