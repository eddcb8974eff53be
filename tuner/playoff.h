/* The end of a job, private to tuner/. */
#pragma once

#include "tuner/tuner.h"

/* How much of the time budget to leave for it. */
double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget);
/* @base is the default under the filter, or NULL. If time runs out, the single trials decide. */
int playoff_run(const struct tuning *tuning, const struct config *base, struct error *err);

/* tuner.c: that of the task's own default, which may be set aside. Infinite if it has none. */
double tuning_default_score(const struct tuning *tuning);
/* To the history and the journal. */
int tuning_record(const struct tuning *tuning, const struct trial *trial, bool budgeted,
		  struct error *err);
