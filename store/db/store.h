/*
 * A directory with an LMDB environment in it. Any number of processes may share one, but a process
 * opens it once and never uses it after a fork. docs/architecture.md describes the tables.
 */
#pragma once

#include <lmdb.h>

#include "base/error.h"

#define STORE_FORMAT 2

struct store;

/* What is read in a transaction is valid until it ends. A thread has one at a time. */
struct txn {
	struct store *store;
	MDB_txn *mdb;
	struct error *err;		/* where every call in this transaction reports */
	struct machine_cache *machines; /* held from the first use of a setup */
	int hold; /* keeps writers off a read-only store, whose readers LMDB does not know of */
	bool map_full;
	const char *undecoded; /* the kind of record, if that is why a call failed */
};

/*
 * Creates the store if need be. A damaged or newer one is refused, and left as it is. It is read
 * whole only if something other than a finished write has touched it since it last was.
 */
int store_open(const char *dir, struct store **out, struct error *err);
/* Always reads it whole, and so also finds what a failing disk has changed. */
int store_open_checked(const char *dir, struct store **out, struct error *err);
void store_close(struct store *store);
DEFINE_CLEANUP(struct store, store_close)
#define autostore CLEANUP(store_closep) struct store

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
 * Runs @change in a transaction, and returns once that is on disk. If the map fills up, it is
 * grown and @change runs again, so @change must have no effect that cannot be repeated.
 * ERR_NO_SPACE if the disk, a quota or the limit on a file's size leaves no room.
 */
int store_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
		struct error *err);

/* Rises with each commit, by any process. */
uint64_t store_version(struct store *store);
/* Frees the slots of readers that were killed. */
void store_sweep_readers(struct store *store);
