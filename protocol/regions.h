/* The answer for a range: which config serves which sizes, and what that costs. */
#pragma once

#include "protocol/trial.h"
#include "task/workload/range.h"

#define MAX_REGIONS 1024
#define MAX_REGRET_SAMPLES 16

/* It owns its JSON. */
struct region {
	struct range_box box;
	json_t *config;
	/* An array, or NULL. Where the config is illegal, the first of these that is legal serves.
	 */
	json_t *fallbacks;
	/* Nothing is known to beat the task's default, and the config is that at one of its sizes.
	 */
	bool is_default;
	/* The default is unusable here, so nothing may stand in for the region's own configs. */
	bool is_exclusive;

	/* Over the default, in fresh runs at one size. Zeroed if there were none. */
	double speedup;
	struct interval speedup_interval;
	struct range_point confirmed_at;
};

void region_free(struct region *region);
#define autoregion CLEANUP(region_free) struct region

/* The time of the regions' config over that of the best known one. */
struct regret {
	double mean, worst; /* 0 if it was not measured */
	bool is_unseen;	    /* its sizes took no part in the choice, which a list's all do */
	struct regret_sample {
		struct range_point point;
		double regret;
	} samples[MAX_REGRET_SAMPLES];
	size_t count;
};

/* A zeroed one has none. Regions do not overlap, and ascend by their lowest corners. */
struct regions {
	json_t *range; /* owned: from each axis's name to its text, such as {"n": "16..4096"} */
	const char *names[RANGE_MAX_AXES]; /* in that */
	size_t axis_count;
	struct region *items;
	size_t count, capacity;
	struct regret regret;
};

void regions_free(struct regions *regions);
#define autoregions CLEANUP(regions_free) struct regions

/* Names the axes of a zeroed one. */
int regions_init(struct regions *regions, const struct range *range, const struct task *task,
		 struct error *err);
/* Adds a copy in its place. */
int regions_add(struct regions *regions, const struct region *region, struct error *err);
/* Joins neighbours in @range that have the same configs. */
void regions_join(struct regions *regions, const struct range *range);
/* NULL if none holds @point. */
const struct region *regions_find(const struct regions *regions, struct range_point point);
/* The config, then the fallbacks, and then NULL. */
json_t *region_config_at(const struct region *region, size_t index);
/* Adds @config as the region's own if it has none, and else as its last fallback.
 * False if memory ran out. */
bool region_add_config(struct region *region, json_t *config);
/* A new array of the distinct configs, in the order that they first come. */
json_t *regions_list_variants(const struct regions *regions);
/* Sets the mean and the worst from the samples, if it has any. */
void regret_sum_up(struct regret *regret);

/* These add and read the fields "range", "regions" and "regret". Reading none is no error. */
int regions_to_json(const struct regions *regions, json_t *object, struct error *err);
int regions_from_json(const json_t *object, struct regions *out, struct error *err);
/* Such as "n=16..99", or "m=1 n=8..64". */
void text_add_box(struct text *text, const struct regions *regions, const struct range_box *box);
