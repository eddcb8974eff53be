/* A query request, turned into what the store can look up. No writer can hold it up. */
#pragma once

#include "daemon/query/resolved_workload.h"
#include "protocol/query_request.h"
#include "store/lookup/lookup.h"
#include "task/toolchain/dependency_list.h"

/* Start from a zeroed one. It borrows from its request, and its answers borrow from it. */
struct resolved_query {
	const struct query_request *request;
	struct query query;
	enum match required;
	struct txn txn;			  /* for reading */
	struct dependencies dependencies; /* of its task */
	bool has_dependencies;		  /* which count in the source hash */

	/* What "query" points into. */
	struct resolved_workload workload;
	struct tvm_workload tvm;
	struct text driver;
};

/* Free *@out even after an error. */
int query_resolve(struct engine *engine, const struct query_request *request,
		  struct resolved_query *out, struct error *err);
void resolved_query_free(struct resolved_query *resolved);
#define autoresolvedquery CLEANUP(resolved_query_free) struct resolved_query

/* True if the asker must be sent the dependencies, to hash them and ask again. */
static inline bool query_needs_source_hash(const struct resolved_query *resolved)
{
	return resolved->has_dependencies && resolved->request->reads_dependencies;
}

static inline int query_find_best(struct resolved_query *resolved, struct answer *out)
{
	return lookup_best(&resolved->txn, &resolved->query, resolved->required, out);
}

/* The request's earlier answer, with what is stale by now. ERR_NO_ANSWER if it was found wrong. */
int query_confirm(struct resolved_query *resolved, struct answer *out);
