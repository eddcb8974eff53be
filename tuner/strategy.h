/* The ways to choose the next config. Each is a row in strategy.c. */
#pragma once

#include "tuner/search.h"

struct strategy {
	const char *name;
	/* Gives a legal config that the history lacks. 1, or 0 when there is none left. */
	int (*propose)(struct search *search, struct config *out);
	bool uses_priors;
};

/* NULL, with ERR_INPUT set, for an unknown name. */
const struct strategy *strategy_find(const char *name, struct error *err);
