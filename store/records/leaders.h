/* The trials of a series that later jobs build on, and pruning so spares. */
#pragma once

#include "store/records/index.h"

struct leaders {
	struct rank last_of_best;
	uint64_t *anchors; /* the numbers of those that were the best when they were made */
	size_t anchor_count, anchor_capacity;
	json_t *placed; /* in a play-off that stands, each with its "config" */
};

/* With the @keep best among them. */
int leaders_find(struct txn *txn, const struct digest *series, uint64_t keep, struct leaders *out);
void leaders_free(struct leaders *leaders);
/* For a successful trial that has a rank. */
bool leaders_include(const struct leaders *leaders, const json_t *trial, uint64_t number);
