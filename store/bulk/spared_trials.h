/* The successes of a series that later jobs build on, and that pruning therefore spares. */
#pragma once

#include "store/records/playoffs.h"

struct spared_trials {
	double last_score; /* of the last of the best ones */
	uint64_t last_number;
	uint64_t *anchors; /* the numbers of those that were the best when they were made */
	size_t anchor_count, anchor_capacity;
	json_t *placed; /* the configs of the latest play-off, and of its tier of the ranks */
};

/* With the @keep best among them. */
int spared_trials_find(struct txn *txn, const struct digest *series, uint64_t keep,
		       struct spared_trials *out);
void spared_trials_free(struct spared_trials *spared);
/* For a successful trial that has a rank. */
bool spared_trials_include(const struct spared_trials *spared, const struct stored_trial *trial,
			   uint64_t number);
