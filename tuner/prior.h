/* What is known of the same task under other conditions: shapes, devices, compilers or sources. */
#pragma once

#include "tuner/config_set.h"

#define MAX_PRIORS 8

/* One series' trials, as configs of the present workload. They need not be legal in it. */
struct prior {
	struct config_set configs;
	float *speeds; /* for each, its fraction of the series' best; 0 for a failure */
	size_t capacity;
	double weight; /* how alike the conditions are, from 0 to 1 */
};

/* Zeroed, there are none. */
struct priors {
	struct prior items[MAX_PRIORS];
	size_t count;
};

void priors_free(struct priors *priors);
/* Of two speeds for one config, the higher stays. */
void prior_add_speed(struct prior *prior, const struct config *config, double speed);
