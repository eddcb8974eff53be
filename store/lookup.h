/* From a query to the best usable record. docs/answers.md gives the rules. */
#pragma once

#include "core/answer.h"
#include "core/autotvm.h"
#include "core/trial.h"
#include "store/store.h"

/* It has a shape or an AutoTVM workload. */
struct query {
	const struct shape *shape;
	const struct target *target;
	const char *compiler, *driver; /* NULL where the asker's are unknown */
	enum cache_mode cache;
	const struct tvm_workload *tvm;
	struct filter filter;
};

/*
 * Adds the answer to @text as JSON: the best record's, or else the default's. *@is_exact tells if
 * it would meet MATCH_EXACT, and is set with ERR_NO_ANSWER too.
 */
int lookup_answer(struct txn *txn, const struct query *query, enum match required,
		  struct text *text, bool *is_exact);
/* The same lookup, noting each step: {"levels": [...], "near": [...]}. */
int lookup_explain(struct txn *txn, const struct query *query, json_t **out);
