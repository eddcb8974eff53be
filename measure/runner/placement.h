/*
 * Moves the code and the data of a race between its rounds, so that no candidate keeps a lucky
 * address. Each kind of move takes at most a share of the race's time.
 */
#pragma once

#include "measure/candidate/candidate.h"
#include "protocol/timing_stats.h"

struct move_budget {
	double spent, next_cost; /* in seconds */
	size_t next_round;
};

struct placement {
	struct workload_buffers *buffers;
	struct candidate *candidates;
	const struct timing_stats *stats;
	double start;
	struct move_budget addresses, own_memory, shared_memory;
	size_t failed; /* the candidate that an ERR_CANDIDATE is about */
};

/* Set the first three fields. It took @load_seconds to load all candidates and call each once. */
void placement_start(struct placement *placement, double load_seconds);
/* Before each round. The outputs are then undefined. */
int placement_vary(struct placement *placement, struct error *err);
