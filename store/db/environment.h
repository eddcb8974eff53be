/* Creates, opens and closes a store's LMDB environment. Private to store/. */
#pragma once

#include "store/db/table.h"

#define FIRST_MAP_BYTES ((size_t)64 << 20)
#define FORMAT_KEY "format"

static inline bool format_is_known(uint64_t format)
{
	return format >= 1 && format <= STORE_FORMAT;
}

extern const char *const table_names[TABLE_COUNT];

void store_init(struct store *store);
/* Frees all that it holds, but not itself. */
void store_release(struct store *store);

/* Sets store->env, with none of its tables open. */
int environment_map(struct store *store, const char *path, unsigned flags, size_t map_bytes,
		    struct error *err);
int tables_open(struct txn *txn, unsigned flags);
/* Closes the environment if it is open, and opens it. No transaction may be under way. */
int environment_reopen(struct store *store, struct error *err);
/* Brings an older store to the present format. The caller has the write lock, or the only thread.
 */
int store_upgrade(struct store *store, struct error *err);
/* For a result of LMDB's other than success. */
int environment_fail(struct store *store, int code, struct error *err);
