#include "store/db/table.h"

#include <assert.h>
#include <endian.h>

void key_add(struct key *key, const void *bytes, size_t count)
{
	assert(key->length + count <= sizeof(key->bytes));
	memcpy(key->bytes + key->length, bytes, count);
	key->length += count;
}

void key_add_number(struct key *key, uint64_t number)
{
	uint64_t big_endian = htobe64(number);

	key_add(key, &big_endian, sizeof(big_endian));
}

struct key key_of(const void *bytes, size_t count)
{
	struct key key;

	key.length = 0;
	key_add(&key, bytes, count);
	return key;
}

struct key key_of_number(uint64_t number)
{
	struct key key = key_of("", 0);

	key_add_number(&key, number);
	return key;
}

struct key key_of_digest(const struct digest *digest)
{
	return key_of(digest, sizeof(*digest));
}

struct key key_copy(const MDB_val *key)
{
	return key_of(key->mv_data, MIN(key->mv_size, KEY_MAX_BYTES));
}

uint64_t key_number_at(const MDB_val *key, size_t offset)
{
	uint64_t big_endian = 0;

	if (offset + sizeof(big_endian) <= key->mv_size)
		memcpy(&big_endian, (const char *)key->mv_data + offset, sizeof(big_endian));
	return be64toh(big_endian);
}

bool key_starts_with(const MDB_val *key, const struct key *prefix)
{
	return key->mv_size >= prefix->length &&
	       memcmp(key->mv_data, prefix->bytes, prefix->length) == 0;
}

static MDB_val as_val(const struct key *key)
{
	return (MDB_val){ key->length, (void *)key->bytes };
}

int table_get(struct txn *txn, enum table table, const struct key *key, MDB_val *value)
{
	MDB_val val = as_val(key);
	int code = mdb_get(txn->mdb, txn->store->tables[table], &val, value);

	return code == MDB_SUCCESS ? 1 : code == MDB_NOTFOUND ? 0 : txn_check(txn, code);
}

int table_has(struct txn *txn, enum table table, const struct key *key)
{
	MDB_val value;

	return table_get(txn, table, key, &value);
}

int table_put(struct txn *txn, enum table table, const struct key *key, const void *bytes,
	      size_t count)
{
	MDB_val val = as_val(key), value = { count, (void *)bytes };

	return txn_check(txn, mdb_put(txn->mdb, txn->store->tables[table], &val, &value, 0));
}

int table_put_text(struct txn *txn, enum table table, const struct key *key,
		   const struct text *text)
{
	/* As after text_add_json() of a NaN, which jansson gives as NULL. */
	if (text->failed)
		return fail(txn->err, ERR_FAILED, "a record for the table %s is not JSON",
			    table_names[table]);
	return table_put(txn, table, key, text_string(text), text->length);
}

int table_put_json(struct txn *txn, enum table table, const struct key *key, const json_t *json)
{
	autotext text = { 0 };

	text_add_json(&text, json, JSON_COMPACT);
	return table_put_text(txn, table, key, &text);
}

int table_delete(struct txn *txn, enum table table, const struct key *key)
{
	MDB_val val = as_val(key);
	int code = mdb_del(txn->mdb, txn->store->tables[table], &val, NULL);

	return code == MDB_NOTFOUND ? 0 : txn_check(txn, code);
}

int table_delete_all(struct txn *txn, enum table table, const struct key *prefix)
{
	autoscan scan = scan_of(txn, table, prefix);
	int more;

	while ((more = scan_next(&scan)) > 0)
		if (scan_delete(&scan) < 0)
			return failure(txn->err);
	return more;
}

int table_count(struct txn *txn, enum table table, size_t *count)
{
	MDB_stat stat = { 0 };
	int code = mdb_stat(txn->mdb, txn->store->tables[table], &stat);

	*count = stat.ms_entries;
	return txn_check(txn, code);
}

int counter_get(struct txn *txn, const char *name, uint64_t *out)
{
	struct key key = key_of(name, strlen(name));
	MDB_val value = { 0 };

	if (table_get(txn, TABLE_META, &key, &value) < 0)
		return failure(txn->err);
	*out = key_number_at(&value, 0);
	return 0;
}

int counter_set(struct txn *txn, const char *name, uint64_t number)
{
	struct key key = key_of(name, strlen(name)), value = key_of_number(number);

	return table_put(txn, TABLE_META, &key, value.bytes, value.length);
}

int counter_next(struct txn *txn, const char *name, uint64_t *out)
{
	return counter_get(txn, name, out) < 0 ? failure(txn->err) : counter_set(txn, name, ++*out);
}

struct scan scan_of(struct txn *txn, enum table table, const struct key *prefix)
{
	return (struct scan){ .txn = txn,
			      .table = table,
			      .prefix = prefix ? *prefix : key_of("", 0) };
}

/* Returns LMDB's result. */
static int get(struct scan *scan, MDB_cursor_op how)
{
	struct txn *txn = scan->txn;
	int code = scan->cursor ? MDB_SUCCESS
				: mdb_cursor_open(txn->mdb, txn->store->tables[scan->table],
						  &scan->cursor);

	return code == MDB_SUCCESS ? mdb_cursor_get(scan->cursor, &scan->key, &scan->value, how)
				   : code;
}

static int move(struct scan *scan, MDB_cursor_op how)
{
	int code = get(scan, how);

	if (code != MDB_SUCCESS)
		return code == MDB_NOTFOUND ? 0 : txn_check(scan->txn, code);
	return key_starts_with(&scan->key, &scan->prefix);
}

int scan_seek(struct scan *scan, const struct key *at_or_after)
{
	scan->key = as_val(at_or_after);
	return move(scan, at_or_after->length > 0 ? MDB_SET_RANGE : MDB_FIRST);
}

int scan_seek_before(struct scan *scan, const struct key *key)
{
	int code;

	scan->key = as_val(key);
	code = get(scan, MDB_SET_RANGE);
	if (code != MDB_SUCCESS && code != MDB_NOTFOUND)
		return txn_check(scan->txn, code);
	return move(scan, code == MDB_SUCCESS ? MDB_PREV : MDB_LAST);
}

int scan_next(struct scan *scan)
{
	return scan->cursor ? move(scan, MDB_NEXT) : scan_seek(scan, &scan->prefix);
}

int scan_delete(struct scan *scan)
{
	return txn_check(scan->txn, mdb_cursor_del(scan->cursor, 0));
}

void scan_end(struct scan *scan)
{
	if (scan->cursor)
		mdb_cursor_close(STEAL(scan->cursor));
}

void record_add_string(struct text *record, const char *string)
{
	text_add_bytes(record, string, strlen(string) + 1);
}

bool record_read(const MDB_val *value, void *header, size_t header_size, const char **strings,
		 size_t count)
{
	const char *at = value->mv_data, *end = at + value->mv_size;

	if (value->mv_size < header_size)
		return false;
	memcpy(header, at, header_size);
	at += header_size;
	for (size_t i = 0; i < count; i++) {
		const char *terminator = memchr(at, '\0', (size_t)(end - at));

		if (!terminator)
			return false;
		strings[i] = at;
		at = terminator + 1;
	}
	return true;
}

int record_parse_json(struct txn *txn, const void *bytes, size_t count, json_t **out)
{
	int status = json_parse(bytes, count, out, txn->err);

	return status == ERR_INPUT ? fail_damaged(txn, "a JSON record") : status;
}

void json_scanner_free(struct json_scanner *scanner)
{
	pyjson_free(&scanner->json);
	text_free(&scanner->copy);
}

int json_scanner_read(struct json_scanner *scanner, struct txn *txn, const MDB_val *record,
		      const char *what)
{
	const char *text;
	int status;

	scanner->copy.length = 0;
	text_add_bytes(&scanner->copy, record->mv_data, record->mv_size);
	text = text_string(&scanner->copy);
	status = strlen(text) == record->mv_size ? pyjson_parse(&scanner->json, text, txn->err)
						 : ERR_INPUT;
	return status == ERR_INPUT ? fail_damaged(txn, what) : status;
}
