/* The end of a job, private to tuner/. */
#pragma once

#include "tuner/tuner.h"

/* How much of the time budget to leave for it. */
double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget);
/* @base is the default config, or NULL. If time runs out, the single trials decide. */
int playoff_run(const struct tuning *tuning, const struct config *base, struct error *err);

/* tuner.c: to the history and the journal. */
int tuning_record(const struct tuning *tuning, const struct trial *trial, bool budgeted,
		  struct error *err);
