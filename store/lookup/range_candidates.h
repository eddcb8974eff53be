/* The tuned ranges that may answer a query, best first. Private to store/lookup/. */
#pragma once

#include "store/lookup/state.h"
#include "store/records/ranges.h"

/* Its parts point at each other, so it must stay where it is. */
struct range_candidate {
	json_t *json;
	struct tuned_range tuned;
	struct range range;
	struct shape shape; /* of the asker's task */
	struct machine machine;
	struct target seen_as; /* the asker's target, with facts borrowed from that machine */
	struct candidate candidate;
	size_t level;
	bool has_other_filter;
};

struct range_candidates {
	struct range_candidate **items;
	size_t count, capacity;
};

void range_candidates_free(struct range_candidates *candidates);

/* Adds those of @asked's family that have sizes in common with it, and sorts all. */
int range_candidates_gather(struct lookup *lookup, struct ranged_shape asked,
			    struct range_candidates *out);

static inline struct ranged_shape range_candidate_shapes(const struct range_candidate *candidate)
{
	return (struct ranged_shape){ &candidate->range, &candidate->shape, &candidate->seen_as,
				      NULL };
}

/*
 * ERR_NO_ANSWER, with the reason, if @config of @region has since been found wrong in or near the
 * region, or to vary there where the filter forbids that.
 */
int region_check_verdicts(struct txn *txn, const struct query *query, struct ranged_shape shapes,
			  const struct range_box *region, const struct digest *source,
			  json_t *config);
