/* What is known of the same task under other conditions: shapes, devices, compilers or sources. */
#pragma once

#include "tuner/config_set.h"

#define MAX_PRECEDENTS 8

/* One series' trials, as configs of the present workload. They need not be legal in it. */
struct precedent {
	struct config_set configs;
	float *speeds; /* for each, its fraction of the series' best; 0 for a failure */
	size_t capacity;
	double weight; /* how alike the conditions are, from 0 to 1 */
};

/* Zeroed, there are none. */
struct precedents {
	struct precedent items[MAX_PRECEDENTS];
	size_t count;
};

void precedents_free(struct precedents *precedents);
/* Of two speeds for one config, the higher stays. */
int precedent_add(struct precedent *precedent, const struct config *config, double speed,
		  struct error *err);
