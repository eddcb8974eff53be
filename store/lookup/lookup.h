/* From a query to the best usable record. docs/answers.md gives the rules. */
#pragma once

#include "protocol/answer.h"
#include "store/db/store.h"
#include "store/lookup/query.h"

/*
 * The best record's answer, or else the default's. A default that is known to be wrong, to crash or
 * to hang at this shape is no answer. *@out borrows from @txn; free it even after an error.
 */
int lookup_best(struct txn *txn, const struct query *query, enum match required,
		struct answer *out);
/* 1 with the series of the best record and the number of its rank, or 0. */
int lookup_best_rank(struct txn *txn, const struct query *query, struct digest *series,
		     uint64_t *number);
/*
 * For an earlier answer: ERR_NO_ANSWER, with the reason, if a config of it has since been found
 * wrong, or to vary where the filter forbids that.
 */
int lookup_check_answer(struct txn *txn, const struct query *query, const struct answer *answer);
/* The same for a config that might come to serve any part of the query's range. */
int lookup_check_for_range(struct txn *txn, const struct query *query, json_t *config);
