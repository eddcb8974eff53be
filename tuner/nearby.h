/* Checks a job's best configs at shapes around its own, so that they may be lent to such shapes. */
#pragma once

#include "tuner/tuner.h"

/* What a job should keep of its @budget for this. */
double nearby_reserve(const struct tuning *tuning, double budget);

/* @places are the play-off's, if there was one. What is left undecided is for a later job. */
int nearby_run(const struct tuning *tuning, const struct config *places, size_t count,
	       struct error *err);
