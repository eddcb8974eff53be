/* Makes answers out of a tuned range, for an engine and for a lock file alike. */
#pragma once

#include "protocol/answer.h"
#include "task/workload/range_geometry.h"

/*
 * 0 if @config is legal at a size of @box, and fits @filter at its ends. Otherwise ERR_NO_ANSWER,
 * with the reason.
 */
int box_check_config(struct ranged_shape shapes, const struct range_box *box, json_t *config,
		     const struct filter *filter, struct error *err);
/*
 * Gives @out the task's default in the middle of @box, with the defaults at its ends as fallbacks
 * where that is illegal. The caller frees its JSON.
 */
int region_of_default(struct ranged_shape shapes, const struct range_box *box,
		      const struct filter *filter, struct region *out, struct error *err);

/* Gives @regions the regret of @own, over those of its samples that are in @asked if there are any.
 */
void regions_take_regret(struct regions *regions, struct ranged_shape asked,
			 const struct regions *tuned, struct ranged_shape own);
/* A region of @own as one of @asked, with the box @part. */
struct region region_project(const struct region *region, struct ranged_shape own,
			     struct ranged_shape asked, const struct range_box *part);
/* Sets the config and the speedup of an answer that has its regions. */
void answer_sum_up_regions(struct answer *answer);
/* The answer for a range that was never tuned. */
int answer_set_default_regions(struct answer *answer, struct ranged_shape shapes,
			       const struct filter *filter, struct error *err);

/* A config from an open range is legal only in an open shape, and so this opens @shape for one. */
void shape_follow_answer(struct shape *shape, const struct answer *answer);
