/* The final race of a job, which ranks its best configs. */
#pragma once

#include "tuner/tuning.h"

#define PLAYOFF_SECONDS 2.0 /* of timing */

struct ranking {
	struct config configs[RACE_MAX_CONFIGS]; /* best first */
	size_t count;
};

/* How much of the time budget to leave for it. */
double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget);
/* @base is the default under the filter, or NULL. At the @deadline, single trials decide. */
int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct ranking *out, struct error *err);
