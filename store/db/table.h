/* Tables, keys and records, private to store/. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/digest.h"
#include "base/json.h"
#include "store/db/seal.h"
#include "store/db/store.h"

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
	TABLE_VERDICTS,
	TABLE_COUNT,
};

/* An older store ends before this table or TABLE_VERDICTS, until it is opened for writing. */
#define ORIGINAL_TABLE_COUNT TABLE_JOURNAL

struct store {
	char *dir;
	MDB_env *env;
	bool is_unmapped;
	atomic_uint pin_count; /* of snapshots, whose reads do without the map's lock */
	MDB_dbi tables[TABLE_COUNT];
	size_t table_count;
	pthread_rwlock_t map_lock; /* shared by transactions; LMDB cannot remap under one */
	pthread_mutex_t write_lock;
	struct seal seal;
	struct machine_cache *machines;
	pthread_mutex_t machines_lock;
	int claims_fd,
		probe_fd; /* two opens of one file, since a holder cannot see its own locks */
};

static inline bool store_has_table(const struct store *store, enum table table)
{
	return table < store->table_count;
}

/* Numbers in keys are big-endian, so that keys sort as the numbers do. */
struct key {
	size_t length;
	uint8_t bytes[256];
};

void key_add(struct key *key, const void *bytes, size_t count);
void key_add_number(struct key *key, uint64_t number);
struct key key_of(const void *bytes, size_t count);
struct key key_of_number(uint64_t number);
uint64_t key_number_at(const MDB_val *key, size_t offset);
bool key_starts_with(const MDB_val *key, const struct key *prefix);

/* Between the commits of a long change, lets the other writers have their turn. */
void store_yield(void);

/* Turns LMDB's result into ours. */
int txn_check(struct txn *txn, int code);
void txn_set_damaged(struct txn *txn, const char *what);
#define fail_damaged(txn, what) (txn_set_damaged(txn, what), (int)ERR_FAILED)
/* Ends a read for us, but not for LMDB. The result may only be aborted. */
MDB_txn *txn_detach(struct txn *txn);

/* 1 if found, 0 if not, or an error. */
int table_get(struct txn *txn, enum table table, const struct key *key, MDB_val *value);
int table_has(struct txn *txn, enum table table, const struct key *key);
int table_put(struct txn *txn, enum table table, const struct key *key, const void *bytes,
	      size_t count);
int table_put_text(struct txn *txn, enum table table, const struct key *key,
		   const struct text *text);
int table_put_json(struct txn *txn, enum table table, const struct key *key, const json_t *json);
/* A key that is not there is no error. */
int table_delete(struct txn *txn, enum table table, const struct key *key);
int table_delete_all(struct txn *txn, enum table table, const struct key *prefix);
int table_count(struct txn *txn, enum table table, size_t *count);
/* One that was never set is 0. */
int counter_get(struct txn *txn, const char *name, uint64_t *out);
int counter_set(struct txn *txn, const char *name, uint64_t number);
/* Counts up from 1. */
int counter_next(struct txn *txn, const char *name, uint64_t *out);

/* A walk over the keys that start with a prefix. It must end before its transaction does. */
struct scan {
	struct txn *txn;
	MDB_cursor *cursor;
	struct key prefix;
	bool started;
	MDB_val key, value;
};

#define autoscan CLEANUP(scan_end) struct scan

int scan_start(struct scan *scan, struct txn *txn, enum table table, const struct key *prefix);
/* These move, and return 1 at an entry, 0 outside the prefix, or an error. */
int scan_next(struct scan *scan);
int scan_seek(struct scan *scan, const struct key *at_or_after);
int scan_seek_before(struct scan *scan, const struct key *key);
void scan_end(struct scan *scan);

/* A record is a header of fixed size, then terminated strings. */
void record_add_string(struct text *record, const char *string);
/* Copies the header out, since LMDB does not align it. False if @value is no such record. */
bool record_read(const MDB_val *value, void *header, size_t header_size, const char **strings,
		 size_t count);
int record_parse_json(struct txn *txn, const void *bytes, size_t count, json_t **out);
