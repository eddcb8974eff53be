/*
 * Opens a store and writes to it. A store is a directory with an LMDB environment in it. Any number
 * of processes may share one, but a process opens it once and never uses it after a fork.
 */
#pragma once

#include "store/db/store.h"

/*
 * Creates the store if need be. A damaged or newer one is refused, and left as it is. It is checked
 * in full only if something other than a finished write has touched it since its last check.
 */
int store_open(const char *dir, struct store **out, struct error *err);
/* Always checks it in full, and so also finds what a failing disk has changed. */
int store_open_checked(const char *dir, struct store **out, struct error *err);
void store_close(struct store *store);
DEFINE_CLEANUP(struct store, store_close)
#define autostore CLEANUP(store_closep) struct store

/*
 * Runs @change in a transaction, and returns once that is on disk. If the map fills up, it is
 * grown and @change runs again, so @change must have no effect that cannot be repeated.
 * ERR_NO_SPACE if the disk, a quota or the limit on a file's size leaves no room.
 */
int store_write(struct store *store, int (*change)(struct txn *txn, void *context), void *context,
		struct error *err);
