/*
 * Predicts any config's merit from the trials so far and the priors. Merit comes from a trial's
 * rank, so that failures and very slow configs cannot hide the differences among the good ones. A
 * weighted sum of the priors' predictions is the trend, and a Gaussian process fits the rest.
 * Priors that the trials contradict get a coefficient of zero.
 */
#pragma once

#include "tuner/history.h"
#include "tuner/prior_model.h"

/* It must not move. */
struct model {
	struct axes axes;
	struct prior_model priors[MAX_PRIORS];
	size_t prior_count;
	float coefficients[MAX_PRIORS], offset; /* the trend */
	struct gaussian *gaussian;
	float deviation; /* of what the trend leaves, times the exploration factor */
	float best_merit;
};

/* Start from a zeroed model. @priors may be NULL. */
void model_init(struct model *model, const struct workload *workload, const struct priors *priors);
void model_free(struct model *model);

/* @ranked has the @count finished trials of @history, best first: at least two, and one success. */
void model_fit(struct model *model, const struct history *history,
	       const struct observation *const *ranked, size_t count);

/* The gain in merit to expect from trying @config. */
float model_improvement(const struct model *model, const struct config *config);
/* No less than that, and much quicker. */
float model_improvement_bound(const struct model *model, const struct config *config);
