/*
 * A batch is one import, or one version of a package. Its records are written in many commits, but
 * no lookup sees them until a last one makes the batch live.
 */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "store/db/store.h"

struct batch {
	uint64_t id;
	bool is_live, is_package;
	const char *name, *version;
	const char *details; /* JSON, for listing */
};

/* What was measured here counts as a live batch. One that is gone is not live. */
int batch_get(struct txn *txn, uint64_t id, struct batch *out);
int batch_put(struct txn *txn, const struct batch *batch);
/* 1 with the live package of that name, or 0. */
int batch_find_package(struct txn *txn, const char *name, struct batch *out);
/* Appends each live package's details to @list, by name. */
int packages_list(struct txn *txn, json_t *list);
/* ERR_NOT_FOUND if there is none. Nothing but that package's records goes. */
int package_remove(struct store *store, const char *name, const struct cancel_token *cancel,
		   struct error *err);

/* One import or removal runs at a time, across processes. Closing the descriptor ends the turn. */
int batches_take_turn(struct store *store, const struct cancel_token *cancel, int *fd,
		      struct error *err);
/* In its turn only: deletes the batches that are not live, such as those of killed imports. */
int batches_sweep(struct store *store, const struct cancel_token *cancel, struct error *err);
