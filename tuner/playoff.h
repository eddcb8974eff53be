/* The end of a job: a race ranks its best configs, and the winner must then beat the default. */
#pragma once

#include "tuner/tuning.h"

#define PLAYOFF_SECONDS 1.5 /* of timing */

struct ranking {
	struct config configs[RACE_MAX_CONFIGS]; /* best first */
	size_t count;
};

/* In these, @base is the default under the filter, or NULL. */

/* How much of the time budget to leave for it. */
double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget);
/* Before the search: keeps the present answer first, so that no lucky trial answers meanwhile. */
int playoff_hold_answer(const struct tuning *tuning, const struct config *base, struct error *err);
/* It aims to end by @deadline, and takes the job's last seconds too if it must. */
int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct ranking *out, struct error *err);
