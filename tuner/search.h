/* What a strategy sees when it chooses the next config, and the two ways that need no model. */
#pragma once

#include "tuner/history.h"
#include "tuner/prior.h"
#include "tuner/space.h"

#define MAX_FAVOURITES 2

/* What a strategy believes to be best from all its trials, whatever their own trials scored. */
struct favourites {
	struct config configs[MAX_FAVOURITES];
	size_t count;
};

struct search {
	struct space space;
	const struct history *history; /* holds pending configs too, so a batch needs no more */
	const struct priors *priors;   /* may be NULL */
	struct random random;
	size_t trials_left; /* with the one to propose; 0 if that is not known */
	struct favourites favourites;
	struct config cursor; /* where a walk in order stands */
	void *state;	      /* what the strategy keeps between steps; NULL before the first */
	void (*free_state)(void *state);
	struct error *err;
};

void search_release(struct search *search);

/* Each gives a legal config that the history lacks. 1, or 0 when there is none left. */
int propose_random(struct search *search, struct config *out);
int propose_in_order(struct search *search, struct config *out);
