/* A precedent, filled in over the whole space. */
#pragma once

#include "tuner/gaussian.h"
#include "tuner/prior.h"

#define ADVISER_FAVOURITES 32

struct adviser {
	struct gaussian *gaussian;
	float base;   /* the speed of a config that is far from all that were tried */
	float weight; /* the precedent's */
	const struct config *favourites[ADVISER_FAVOURITES]; /* the precedent's best, in order */
	size_t favourite_count;
};

/* @precedent has a success, and outlives the adviser. Free it even after an error. */
int adviser_init(struct adviser *adviser, const struct axes *axes, const struct prior *prior,
		 struct error *err);
void adviser_free(struct adviser *adviser);
/* The speed to expect under the precedent's conditions, as a fraction of the best there. */
float adviser_speed(const struct adviser *adviser, const struct config *config);
