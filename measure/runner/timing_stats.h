/* The times of a race, round by round, and when there are enough of them. */
#pragma once

#include "protocol/race.h"

#define MAX_ROUNDS 600

struct tally {
	const struct race *race;
	size_t rounds; /* begun; one that a stopped clock made useless is not kept */
	struct lane {
		bool retired; /* a clear loser */
		size_t kept;
		unsigned samples;
		double seconds[MAX_ROUNDS], ratios[MAX_ROUNDS];
	} lanes[RACE_MAX_CONFIGS];
};

/* Takes each running entrant's time in one round. */
void tally_add_round(struct tally *tally, const double *seconds);
/* Retires clear losers. False when another round is not worth its time. */
bool tally_goes_on(struct tally *tally, double elapsed);
/* False if the entrant has no usable time. */
bool tally_outcome(struct tally *tally, size_t entrant, struct outcome *out);
