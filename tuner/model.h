/*
 * Predicts any config's merit from the trials so far and the priors. Merit comes from a trial's
 * rank, so that failures and very slow configs cannot hide the differences among the good ones. A
 * weighted sum of the priors' predictions is the trend, and a Gaussian process fits the rest.
 * Priors that the trials contradict get a coefficient of zero.
 */
#pragma once

#include "tuner/gaussian.h"
#include "tuner/history.h"
#include "tuner/prior.h"

#define PRIOR_BEST_CONFIGS 32

/* Predicts a speed for every config from a prior, which has only those that were tried. */
struct prior_model {
	struct gaussian *gaussian;
	float base;   /* the speed of a config that is far from all that were tried */
	float weight; /* the prior's */
	struct config best[PRIOR_BEST_CONFIGS]; /* fastest first */
	size_t best_count;
};

/* It must not move. */
struct model {
	struct axes axes;
	struct prior_model priors[MAX_PRIORS];
	size_t prior_count;
	float coefficients[MAX_PRIORS], offset; /* the trend */
	struct gaussian *gaussian;
	float deviation; /* of what the trend leaves, times the exploration factor */
	float best_merit;
	struct config points[GAUSSIAN_MAX_POINTS]; /* of the latest fit */
};

/* Start from a zeroed model. @priors may be NULL. */
void model_init(struct model *model, const struct workload *workload, const struct priors *priors);
void model_free(struct model *model);

/* @ranked has the @count finished trials of @history, best first: at least two, and one success. */
void model_fit(struct model *model, const struct history *history,
	       const struct observation *const *ranked, size_t count);

/* The speed to expect under the prior's conditions, as a fraction of the best there. */
float prior_model_speed(const struct prior_model *model, const struct config *config);
/* The gain in merit to expect from trying @config. */
float model_improvement(const struct model *model, const struct config *config);
/* No less than that, and much quicker. */
float model_improvement_bound(const struct model *model, const struct config *config);
