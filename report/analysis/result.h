/* A trial's result, and how far it is from the best. Nothing else in a report compares results. */
#pragma once

#include <math.h>

#include "report/report.h"

/* Keeps what is drawn finite, whatever a recording holds. */
#define FURTHEST 1e150

struct result {
	double score; /* infinite for a failure */
	double figure;
};

struct scale {
	struct result best;
	bool is_difference; /* as figures that reach zero have no useful ratio */
};

static inline bool result_is_ok(struct result result)
{
	return isfinite(result.score);
}

/* See report/report.h. */
static inline double scale_relative(const struct scale *scale, struct result result)
{
	if (!result_is_ok(result))
		return NAN;
	if (!scale->is_difference)
		return fmax(fmin(result.score / scale->best.score, FURTHEST), 1 / FURTHEST);
	return copysign(fmin(fabs(result.figure - scale->best.figure), FURTHEST),
			result.score - scale->best.score);
}
