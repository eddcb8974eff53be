/* The first trials, before there are enough to fit a model to. */
#pragma once

#include "tuner/config_pool.h"
#include "tuner/model.h"
#include "tuner/search.h"

/*
 * The default, changed to need no workspace; 0 if that is known or there is none. Without this
 * trial, a query that allows no workspace would get whichever config happened to need none.
 */
int propose_without_workspace(struct search *search, struct config *out);
/* The config that most raises the best speed so far, summed over the priors' predictions. */
int propose_from_priors(struct search *search, const struct model *model, struct config_pool *pool,
			struct config *out);
/* One that has round values, and is unlike those that have been tried. */
int propose_spread_out(struct search *search, const struct model *model, struct config_pool *pool,
		       struct config *out);
