/* Shows how a lookup comes to its answer, and which records just miss. */
#pragma once

#include "store/db/store.h"
#include "store/lookup/query.h"

/* The steps of lookup_best(): {"target": ..., "levels": [...], "near": [...]}. */
int lookup_explain(struct txn *txn, const struct query *query, json_t **out);
