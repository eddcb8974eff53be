/*
 * A batch is one import, or one version of a package. Its records are written in many commits, but
 * no lookup sees them until a last one makes the batch live.
 */
#pragma once

#include "base/json.h"
#include "store/db/store.h"

/* Trials that were measured here belong to no batch. */
#define NO_BATCH 0

struct scan;

struct batch {
	uint64_t id;
	bool is_live, is_package;
	const char *name, *version;
	const char *details; /* JSON, for listing */
};

/* What was measured here counts as a live batch. One that is gone is not live. */
int batch_get(struct txn *txn, uint64_t id, struct batch *out);
int batch_put(struct txn *txn, const struct batch *batch);
/* Moves a scan of TABLE_BATCHES on. 1 with the next batch, or 0. */
int batch_next(struct scan *scan, struct batch *out);
/* 1 with the live package of that name, or 0. */
int batch_find_package(struct txn *txn, const char *name, struct batch *out);
/* Appends each live package's details to @list, by name. */
int packages_list(struct txn *txn, json_t *list);
