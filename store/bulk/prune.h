/*
 * Deletes old jobs, and old trials that lost here. No answer changes: any success may be the best
 * that fits some shape, limit or narrower task, so a pruned one keeps its rank.
 */
#pragma once

#include "base/cancel.h"
#include "store/db/store.h"

struct pruning {
	double until;  /* in Unix time; whatever is later stays */
	uint64_t keep; /* how many of each series' best trials stay; at least 1 */
	bool is_dry_run;
	const struct cancel_token *cancel;
};

struct pruned {
	uint64_t jobs, trials, playoffs;
	uint64_t logs; /* of failures, which stay, since they keep a config from being served */
	uint64_t bytes;
};

/* In many short commits, each of which leaves the store whole. */
int prune(struct store *store, const struct pruning *pruning, struct pruned *out,
	  struct error *err);
