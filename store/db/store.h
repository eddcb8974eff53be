/* Transactions on an open store. store/store.h opens one, and writes to it. */
#pragma once

#include <lmdb.h>

#include "base/error.h"
#include "store/db/layout.h"

struct store;

/* What is read in a transaction is valid until it ends. A thread has one at a time. */
struct txn {
	struct store *store;
	MDB_txn *mdb;
	struct error *err;    /* where every call in this transaction reports */
	struct cache *setups; /* held from the first use of a setup */
	int hold; /* keeps writers off a read-only store, whose readers LMDB does not know of */
	bool map_full;
	const char *undecoded; /* the kind of record, if that is why a call failed */
};

/* Writes then go on after its files are deleted, where otherwise they would fail as lost. */
void store_allow_deletion(struct store *store);

/* Fails if the store has shown damage, or has been replaced. It is quick, and never waits. */
int store_check_health(struct store *store, struct error *err);

/* As on a read-only mount. Every write then fails with the cause. */
bool store_is_read_only(const struct store *store);

/* The absolute path. */
const char *store_dir(const struct store *store);

/*
 * Keep it short: a reader stops old pages from being reused. It never waits for a writer, except in
 * a read-only store that is being written through another mount.
 */
int store_read(struct store *store, struct txn *txn, struct error *err);
/* Ends a read. Safe on a zeroed or ended transaction. */
void txn_end(struct txn *txn);
#define autotxn CLEANUP(txn_end) struct txn

/*
 * Runs @change and commits it, growing the map as needed. This is the inner half of store_write(),
 * which first waits for the other writers, and checks the store if need be.
 */
int txn_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
	      struct error *err);
/* Between the commits of a long change, lets the other writers go first. */
void store_yield(void);

/* Turns LMDB's result into ours. */
int txn_check(struct txn *txn, int code);
/* For a record that does not decode. Has the store checked before its next write. */
#define fail_damaged(txn, what) (txn_set_damaged(txn, what), (int)ERR_FAILED)
void txn_set_damaged(struct txn *txn, const char *what);
/* Ends a read for us, but not for LMDB. The result may only be aborted. */
MDB_txn *txn_detach(struct txn *txn);

/* Rises with each commit, by any process. */
uint64_t store_version(struct store *store);
/* Frees the slots of readers that were killed. */
void store_sweep_readers(struct store *store);
