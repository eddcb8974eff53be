/* Chooses the variants of a range and their regions, given what each config costs at some sizes. */
#pragma once

#include "tuner/range/range_tuning.h"

#define MAX_CONTENDERS 128

/* A cost is about the share of time that is lost. It is NaN where a config may not serve. */
#define COST_OF_FAILURE 1000

struct cover_problem {
	const struct range *range;
	size_t variants, max_regions;
	/* Configs are legal at scattered sizes, so fallbacks are to be preferred to more regions.
	 */
	bool is_patchy;

	size_t site_count, contender_count;
	struct range_point points[MAX_SITES];
	double weights[MAX_SITES]; /* their shares of the range */
	float costs[MAX_SITES][MAX_CONTENDERS];
};

struct cover_region {
	struct range_box box;
	uint8_t chain[MAX_VARIANTS]; /* contenders, of which the first that is legal serves */
	size_t length;
};

struct cover {
	uint8_t variants[MAX_VARIANTS];
	size_t variant_count;
	struct cover_region regions[MAX_SITES]; /* they tile the range */
	size_t region_count;
};

void cover_choose(const struct cover_problem *problem, struct cover *out);
/* @point must be in the range. */
const struct cover_region *cover_find(const struct cover *cover, struct range_point point);
