/* The end of a job, private to tuner/. */
#pragma once

#include "tuner/tuner.h"

struct places {
	struct config configs[RACE_MAX_ENTRANTS]; /* from the first down */
	size_t count;
};

/* How much of the time budget to leave for it. */
double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget);
/* @base is the default under the filter, or NULL. At the @deadline, single trials decide. */
int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct places *out, struct error *err);

/* tuner.c: that of the task's own default, which may be set aside. Infinite if it has none. */
double tuning_default_score(const struct tuning *tuning);
static inline bool tuning_rules_out(const struct tuning *tuning, const struct outcome *outcome)
{
	return tuning->filter.reproducible && outcome->varies;
}

/* To the history and the journal. */
int tuning_record(const struct tuning *tuning, const struct trial *trial, bool budgeted,
		  struct error *err);
