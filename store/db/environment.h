/* A store's LMDB environment and its tables. docs/architecture.md describes what each holds. */
#pragma once

#include <lmdb.h>

#include "store/db/cache.h"
#include "store/db/seal.h"

#define FORMAT_KEY "format"
#define FIRST_MAP_BYTES ((size_t)64 << 20)

enum table {
	TABLE_META,
	TABLE_TASKS,
	TABLE_JOBS,
	TABLE_QUEUE,
	TABLE_JOB_TRIALS,
	TABLE_SETUPS,
	TABLE_INDEX,
	TABLE_TRIALS,
	TABLE_RANKS,
	TABLE_PLAYOFFS,
	TABLE_SERIES,
	TABLE_NAMES,
	TABLE_BATCHES,
	TABLE_SEEN,
	TABLE_LINES,
	TABLE_MISSES,
	TABLE_SOURCES,
	TABLE_PRUNED,
	TABLE_JOURNAL,
	TABLE_ERRANDS,
	TABLE_ERRAND_TRIALS,
	TABLE_VERDICTS, /* format 1 has all but this one */
	TABLE_COUNT,
};

extern const char *const table_names[TABLE_COUNT];

struct store {
	char *dir;
	MDB_env *env;
	bool is_unmapped;
	atomic_uint pin_count; /* of snapshots, which read without the map's lock */
	MDB_dbi tables[TABLE_COUNT];
	size_t table_count;
	pthread_rwlock_t map_lock; /* shared by transactions; LMDB cannot remap under one */
	pthread_mutex_t write_lock;
	struct seal seal;
	struct shared_cache setups;
	/* Two descriptors of jobs.lock, since a descriptor cannot see its own locks. */
	int claims_fd, probe_fd;
};

static inline bool format_is_known(uint64_t format)
{
	return format >= 1 && format <= STORE_FORMAT;
}

static inline bool store_has_table(const struct store *store, enum table table)
{
	return table < store->table_count;
}

void environment_init(struct store *store);
/* Frees all that @store holds, but not itself. */
void environment_release(struct store *store);

/* Makes an empty data file in store->dir, unless there is one. */
int environment_create(struct store *store, struct error *err);
/* Sets store->env, with none of its tables open. */
int environment_map(struct store *store, const char *path, unsigned flags, size_t map_bytes,
		    struct error *err);
/* Returns LMDB's result. */
int environment_open_tables(struct store *store, MDB_txn *txn, unsigned flags);
/* Closes the environment if it is open, and opens it. No transaction may be under way. */
int environment_reopen(struct store *store, struct error *err);
/* Turns a failure of LMDB's into an error. */
int environment_fail(struct store *store, int code, struct error *err);
