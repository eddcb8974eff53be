/* Keys, and the entries of tables. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/pyjson.h"
#include "store/db/environment.h"
#include "store/db/store.h"

#define KEY_MAX_BYTES 256

/* Numbers in keys are big-endian, so that keys sort as the numbers do. */
struct key {
	size_t length;
	uint8_t bytes[KEY_MAX_BYTES];
};

void key_add(struct key *key, const void *bytes, size_t count);
void key_add_number(struct key *key, uint64_t number);
struct key key_of(const void *bytes, size_t count);
struct key key_of_number(uint64_t number);
struct key key_of_digest(const struct digest *digest);
/* Cuts a key that is too long, as only damage makes one. */
struct key key_copy(const MDB_val *key);
uint64_t key_number_at(const MDB_val *key, size_t offset);
bool key_starts_with(const MDB_val *key, const struct key *prefix);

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

/* A pass over the keys that start with a prefix. It must end before its transaction does. */
struct scan {
	struct txn *txn;
	enum table table;
	MDB_cursor *cursor; /* opened by the first move */
	struct key prefix;

	MDB_val key, value;
};

#define autoscan CLEANUP(scan_end) struct scan

/* With no @prefix, of the whole table. */
struct scan scan_of(struct txn *txn, enum table table, const struct key *prefix);
/* These move, and return 1 at an entry, 0 outside the prefix, or an error. */
int scan_next(struct scan *scan);
int scan_seek(struct scan *scan, const struct key *at_or_after);
int scan_seek_before(struct scan *scan, const struct key *key);
/* Deletes the entry that the scan is at. */
int scan_delete(struct scan *scan);
void scan_end(struct scan *scan);

/* A record is a header of fixed size, then terminated strings. */
void record_add_string(struct text *record, const char *string);
/* Copies the header out, since LMDB does not align it. False if @value is no such record. */
bool record_read(const MDB_val *value, void *header, size_t header_size, const char **strings,
		 size_t count);
int record_parse_json(struct txn *txn, const void *bytes, size_t count, json_t **out);

/* Reads JSON records where jansson would be too slow. A zeroed one is ready, and is reusable. */
struct json_scanner {
	struct pyjson json;
	struct text copy; /* of the record, since pyjson needs a terminator */
};

void json_scanner_free(struct json_scanner *scanner);
/* The root is then scanner->json.nodes. @what names the record, if it is damaged. */
int json_scanner_read(struct json_scanner *scanner, struct txn *txn, const MDB_val *record,
		      const char *what);
