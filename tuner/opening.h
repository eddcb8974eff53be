/* The first trials, before there are enough to fit a model to. */
#pragma once

#include "tuner/model.h"
#include "tuner/pool.h"
#include "tuner/strategy.h"

/*
 * The default as it is changed to need no workspace, or 0 if that is known or there is none.
 * Without it, an asker who allows no workspace would get whichever stray trial happens to need
 * none.
 */
int opening_lean(struct search *search, struct config *out);
/* The config that adds most to how well the trials so far would serve every adviser. */
int opening_advised(struct search *search, const struct model *model, struct pool *pool,
		    struct config *out);
/* One that has round values, and is unlike those that have been tried. */
int opening_spread(struct search *search, const struct model *model, struct pool *pool,
		   struct config *out);
