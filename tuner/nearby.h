/* Checks a job's best configs at shapes around its own, so that they may answer for such shapes. */
#pragma once

#include "tuner/tuning.h"

/* What a job should keep of its @budget for this. */
double nearby_reserve(const struct tuning *tuning, double budget);

/* @ranked comes from the play-off, if there was one. What is left undecided is for a later job. */
int nearby_run(const struct tuning *tuning, const struct config *ranked, size_t count,
	       struct error *err);
