/* From a query to the best usable record. docs/answers.md gives the rules. */
#pragma once

#include "protocol/answer.h"
#include "protocol/trial.h"
#include "store/db/store.h"
#include "task/autotvm.h"

/* It has a shape or an AutoTVM workload. */
struct query {
	const struct shape *shape;
	const struct target *target;
	const char *compiler, *driver; /* NULL where the asker's are unknown */
	enum cache_mode cache;
	const struct tvm_workload *tvm;
	struct filter filter;
	bool takes_unchecked; /* from another shape too, since the asker will check it */
};

/*
 * Adds the answer to @text as JSON: the best record's, or else the default's. *@is_exact tells if
 * it would meet MATCH_EXACT, and is set with ERR_NO_ANSWER too. A default that is known to be
 * wrong, to crash or to hang at this shape is no answer.
 */
int lookup_answer(struct txn *txn, const struct query *query, enum match required,
		  struct text *text, bool *is_exact);
/*
 * For an earlier answer's config: ERR_NO_ANSWER, with the reason, if it has since been found wrong,
 * or to vary where the filter forbids that. @is_lent if it was tuned for another shape.
 */
int lookup_check_config(struct txn *txn, const struct query *query, const json_t *config,
			bool is_lent);
/* The same lookup as lookup_answer(), noting each step: {"levels": [...], "near": [...]}. */
int lookup_explain(struct txn *txn, const struct query *query, json_t **out);
