/* Ways to choose the next config. A strategy sees the space and the history, and nothing else. */
#pragma once

#include "tuner/history.h"
#include "tuner/prior.h"
#include "tuner/space.h"

struct search {
	struct space space;
	const struct history *history; /* holds pending configs too, so a batch needs no more */
	const struct priors *priors;   /* may be NULL */
	struct random random;
	struct config cursor;	       /* where a walk in order stands */
	struct prospector *prospector; /* what "auto" keeps between steps */
	struct error *err;
};

void search_release(struct search *search);

struct strategy {
	const char *name;
	/* Gives a legal config that the history lacks. 1, or 0 when there is none left. */
	int (*propose)(struct search *search, struct config *out);
	bool uses_priors;
};

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct strategy *strategy_find(const char *name, struct error *err);

int propose_random(struct search *search, struct config *out);
int propose_by_model(struct search *search, struct config *out);
