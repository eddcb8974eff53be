/* Shows how a lookup comes to its answer, and which records just miss. */
#pragma once

#include "protocol/explanation.h"
#include "store/db/store.h"
#include "store/lookup/query.h"

/* Fills in the steps of lookup_best(), but not its answer. */
int lookup_explain(struct txn *txn, const struct query *query, struct explanation *out);
