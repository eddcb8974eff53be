/* A shape as keys hold it: a hash of all that must match exactly, and the sizes. */
#pragma once

#include "store/db/table.h"
#include "task/workload/workload.h"

/* A family is a task with the dimensions that are not sizes, or an AutoTVM workload. */
struct shape_key {
	struct digest family;
	size_t size_count;
	uint64_t sizes[TASK_MAX_SIZES];
};

struct shape_key shape_key_of(const struct shape *shape);
json_t *sizes_to_json(const struct shape_key *shape);
int sizes_from_json(const json_t *sizes, struct shape_key *out, struct error *err);

/* A shape is in reach of another if none of its sizes differs by more than this factor. */
#define FURTHEST_RATIO 2.0
/* Products of the same ratios in another order may differ in their last bits. */
#define RATIO_SLACK (1 + 1e-12)

static inline double size_ratio(uint64_t a, uint64_t b)
{
	return a > b ? (double)a / (double)b : (double)b / (double)a;
}

void key_add_sizes(struct key *key, const struct shape_key *shape);
/* To the sizes at @offset in @key: the product of their ratios, or infinite if out of reach. */
double distance_to(const struct shape_key *shape, const MDB_val *key, size_t offset);
