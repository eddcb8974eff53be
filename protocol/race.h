/* The one way that anything is measured: some configs, timed in turns on one device. */
#pragma once

#include "protocol/trial.h"

#define RACE_MAX_ENTRANTS 12

/*
 * In a job's scratch directory while a worker has moved the inputs, to see how sensitive the
 * outputs are. If it stays, the kernel did not survive that, and later races leave the inputs as
 * they are.
 */
#define MOVED_INPUTS_MARK "moved-inputs"

enum race_kind {
	RACE_CHECK,   /* no timing: only see that the entrant runs, and is right */
	RACE_TRIAL,   /* the last entrant is new; one before it is its anchor */
	RACE_PLAYOFF, /* all are checked again, and timed more closely */
};

struct race {
	enum race_kind kind;
	struct config entrants[RACE_MAX_ENTRANTS]; /* ratios are to the first */
	size_t count;
	double wanted_seconds; /* of timing; slow kernels get more, for a few rounds */
	double max_seconds;    /* set by whoever knows how long the builds took */
	bool compares_runs;    /* at length, as the job wants only reproducible configs */
	/* For a check at another shape than the job's: the entrants' workload, and a call's limit.
	 */
	const struct workload *nearby;
	double timeout;
};

/* A race ends at its first failure. The other entrants then have no samples. */
struct race_result {
	int failed; /* the entrant, or -1 */
	struct outcome outcomes[RACE_MAX_ENTRANTS];
};
