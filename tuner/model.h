/*
 * What the trials so far, and the precedents, let us expect of any config. The model predicts
 * merit, which comes from a trial's rank, so that failures and very slow configs cannot drown the
 * differences among the good ones. A mix of the advisers is the trend, and a Gaussian process fits
 * what that leaves. Advisers that the trials contradict drop out of the mix.
 */
#pragma once

#include "tuner/adviser.h"
#include "tuner/history.h"

/* It must not move. */
struct model {
	struct axes axes;
	struct adviser advisers[MAX_PRIORS];
	size_t adviser_count;
	float trusts[MAX_PRIORS], offset; /* the trend */
	struct gaussian *gaussian;
	float deviation; /* of what the trend leaves, times how bold the search is to be */
	float best_merit;
};

/* Start from a zeroed model, and free it even after an error. @precedents may be NULL. */
int model_init(struct model *model, const struct workload *workload, const struct priors *priors,
	       struct error *err);
void model_free(struct model *model);

/* @ranked has the @count finished trials of @history, best first: at least two, and one success. */
void model_fit(struct model *model, const struct history *history,
	       const struct observation *const *ranked, size_t count);

/* The gain in merit to expect from trying @config. */
float model_promise(const struct model *model, const struct config *config);
/* No less than that, and much quicker. */
float model_promise_at_most(const struct model *model, const struct config *config);
