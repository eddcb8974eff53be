/* What the tuner of a range is given. Like that of one shape, it knows no device and no store. */
#pragma once

#include "task/workload/range_geometry.h"
#include "tuner/tuning.h"

/* The sizes that one job may measure. */
#define MAX_SITES 192

struct range_host {
	/* Gives the tuning at one size, with its earlier trials. It lasts as long as the host. */
	int (*open)(struct range_host *self, struct range_point point, const struct tuning **out,
		    struct error *err);
	/* Fills the priors of such a tuning from other jobs. */
	int (*load_priors)(struct range_host *self, const struct tuning *tuning, struct error *err);
	/* 1 if an earlier job found @config wrong in or near the range, or 0. */
	int (*rules_out)(struct range_host *self, json_t *config, struct error *err);
	/*
	 * Offers the search of a size that is not open to another host, with 0 for no limit. Before
	 * it is opened, collect() gives how many trials were made there. Both may be NULL.
	 */
	int (*offer)(struct range_host *self, struct range_point point, size_t trials,
		     double seconds, struct error *err);
	int (*collect)(struct range_host *self, struct range_point point,
		       const struct cancel_token *cancel, struct error *err);
};

struct range_tuning {
	struct ranged_shape shapes; /* the search starts at the sizes of that shape */
	size_t variants;
	size_t trials, trials_done; /* SIZE_MAX for no limit; and those from before a restart */
	double started;		    /* moved back by the time spent before a restart */
	const struct range_point *known; /* sizes that have trials already */
	size_t known_count;
	/* For its seed, filter, time limits and warning, and its measurer to check other sizes. */
	const struct tuning *base;
	struct range_host *host;
};
