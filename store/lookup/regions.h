/* Answers from tuned ranges. docs/ranges.md gives the rules. Private to store/lookup/. */
#pragma once

#include "store/lookup/state.h"

/* Looks up a shape on its own, for a size of a list that no range covers. */
typedef int shape_lookup(struct txn *txn, const struct query *query, enum match required,
			 struct answer *out);

/*
 * 1 with an answer, or 0. A query of a range always gets one, with the default where nothing is
 * tuned. One of a shape does if a range beats @rival, the winner among the series or NULL.
 */
int regions_answer(struct lookup *lookup, const struct candidate *rival, shape_lookup *look_up,
		   struct answer *out);

/* ERR_NO_ANSWER if a config of an earlier answer's regions has been withdrawn since. */
int regions_check_answer(struct txn *txn, const struct query *query, const struct answer *answer);
