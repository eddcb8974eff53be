/* The times of a race, round by round, and when there are enough of them. */
#pragma once

#include "protocol/race.h"

#define MAX_ROUNDS 600

struct timing_stats {
	const struct race *race;
	size_t rounds; /* begun; one that a stopped clock made useless is not kept */
	struct candidate_times {
		bool is_eliminated; /* a clear loser */
		size_t kept;
		unsigned samples;
		double seconds[MAX_ROUNDS], ratios[MAX_ROUNDS];
	} times[RACE_MAX_CONFIGS];
};

/* The candidate that has the @turn-th turn of @round. */
size_t timing_stats_turn(const struct timing_stats *stats, size_t round, size_t turn);
/* Takes each running candidate's time in one round. */
void timing_stats_add_round(struct timing_stats *stats, const double *seconds);
/* Eliminates clear losers. False when another round is not worth its time. */
bool timing_stats_goes_on(struct timing_stats *stats, double elapsed);
/* False if the candidate has no usable time. */
bool timing_stats_outcome(struct timing_stats *stats, size_t index, struct outcome *out);
