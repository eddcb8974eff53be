/* The one way that anything is measured: some configs, timed in turns on one device. */
#pragma once

#include "protocol/trial.h"

#define RACE_MAX_CONFIGS 12

/*
 * This file is in a job's scratch directory while a worker perturbs the inputs, to see how
 * sensitive the outputs are. If it stays, the kernel died of that, and later races do without.
 */
#define PERTURBED_INPUTS_MARK "perturbed-inputs"

/* Ends the reason of a wrong trial in a task with no reference, where the default may be at fault.
 */
#define SHARED_OUTPUT_REASON "other configs give the same output as this one"

enum race_kind {
	RACE_CHECK,   /* no timing: only see that the config runs, and is right */
	RACE_TRIAL,   /* the last config is new; one before it is its anchor */
	RACE_PLAYOFF, /* all are checked again, and timed more closely */
	RACE_SAMPLE,  /* of two checked configs: the ratios of many such give a gain's interval */
};

struct race {
	enum race_kind kind;
	struct config configs[RACE_MAX_CONFIGS]; /* ratios are to the first */
	size_t count;
	double wanted_seconds;	       /* of timing; slow kernels get more, for a few rounds */
	double max_seconds;	       /* set by whoever knows how long the builds took */
	bool compares_runs;	       /* at length, as the job wants only reproducible configs */
	const struct workload *nearby; /* for a race at another shape than the job's, or NULL */
	double timeout;		       /* for one call at that shape */
};

/* A race ends at its first failure. The other configs then have no samples. */
struct race_result {
	int failed; /* the config's index, or -1 */
	struct outcome outcomes[RACE_MAX_CONFIGS];
};
