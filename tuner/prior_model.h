/* Predicts a speed for every config from a prior, which has only those that were tried. */
#pragma once

#include "tuner/gaussian.h"
#include "tuner/prior.h"

#define PRIOR_BEST_CONFIGS 32

struct prior_model {
	struct gaussian *gaussian;
	float base;   /* the speed of a config that is far from all that were tried */
	float weight; /* the prior's */
	const struct config *best[PRIOR_BEST_CONFIGS]; /* fastest first */
	size_t best_count;
};

/* @prior has a success, and outlives the model. */
void prior_model_init(struct prior_model *model, const struct axes *axes,
		      const struct prior *prior);
void prior_model_free(struct prior_model *model);
/* The speed to expect under the prior's conditions, as a fraction of the best there. */
float prior_model_speed(const struct prior_model *model, const struct config *config);
