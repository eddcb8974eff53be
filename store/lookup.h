/* From a query to the best usable record. docs/answers.md gives the rules. */
#pragma once

#include "core/answer.h"
#include "core/trial.h"
#include "store/store.h"

struct query {
	const struct shape *shape;
	const struct target *target;
	const char *compiler, *driver; /* NULL where the asker's are unknown */
	enum cache_mode cache;
};

/* Adds the answer to @text as JSON: the best record's, or else the default's. */
int lookup_answer(struct txn *txn, const struct query *query, enum match required,
		  struct text *text);
