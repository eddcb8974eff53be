/* What a job found for a range, and its JSON, which stands alone in packages and in the fleet. */
#pragma once

#include "protocol/regions.h"
#include "store/records/setups.h"
#include "store/records/shape_key.h"
#include "task/workload/filter.h"

/* Starts the method of the series of such a job. Their trials answer only through the range. */
#define RANGE_METHOD_PREFIX "range:"

/* It owns only its regions. */
struct tuned_range {
	const char *task, *backend;
	json_t *shape;		   /* as range_to_json() gives it */
	struct shape_key from, to; /* its lowest sizes and its highest */
	struct setup setup;
	struct filter filter;
	int64_t time; /* Unix time. Of two that are otherwise alike, the later counts */
	struct regions regions;
};

static inline void tuned_range_free(struct tuned_range *range)
{
	regions_free(&range->regions);
}

#define autotunedrange CLEANUP(tuned_range_free) struct tuned_range

json_t *tuned_range_to_json(const struct tuned_range *range);
/* ERR_INPUT if @json is none. Start from a zeroed @out, which borrows from it. */
int tuned_range_from_json(json_t *json, struct tuned_range *out, struct error *err);

/* Adds its first few lowest and highest sizes, and then a hash of what it is of. */
void key_add_tuned_range(struct key *key, const struct tuned_range *range);
/* For such a part at @offset: false if it has no size in common with @from to @to. */
bool key_may_overlap(const MDB_val *key, size_t offset, const struct shape_key *from,
		     const struct shape_key *to);
