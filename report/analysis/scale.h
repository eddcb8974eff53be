/* How far a trial is from the best of its series. Nothing else in a report compares results. */
#pragma once

#include <math.h>

#include "base/json.h"

/* Keeps what is drawn finite, whatever a recording holds. */
#define FURTHEST 1e150

struct result {
	double score; /* infinite for a failure */
	double figure;
};

static inline bool result_is_ok(struct result result)
{
	return isfinite(result.score);
}

static inline struct result result_of(const json_t *trial)
{
	bool ok = streq(json_get_string(trial, "status"), "ok");

	return (struct result){ ok ? json_get_number(trial, "score") : INFINITY,
				json_get_number(trial, "figure") };
}

struct scale {
	struct result best;
	bool is_difference; /* as figures that reach zero have no useful ratio */
};

/* A ratio, which is 1 for the best, or a difference, which is 0. Higher is worse. */
static inline double scale_relative(const struct scale *scale, struct result result)
{
	if (!scale->is_difference)
		return fmax(fmin(result.score / scale->best.score, FURTHEST), 1 / FURTHEST);
	return copysign(fmin(fabs(result.figure - scale->best.figure), FURTHEST),
			result.score - scale->best.score);
}
