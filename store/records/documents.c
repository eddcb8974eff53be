#include "store/records/documents.h"

#include "store/db/table.h"

static const enum table tables[] = {
	[DOCUMENT_MISS] = TABLE_MISSES, [DOCUMENT_SOURCE] = TABLE_SOURCES
};

/* A name may be longer than a key, so the key is its hash and the record has it whole. */
static struct key key_of_name(const char *name)
{
	struct digest digest = digest_of(name, strlen(name));

	return key_of_digest(&digest);
}

static int decode(struct txn *txn, const MDB_val *value, const char **name, json_t **out)
{
	const char *strings[2];
	char no_header;

	if (!record_read(value, &no_header, 0, strings, ARRAY_SIZE(strings)))
		return fail_damaged(txn, "a note");
	*name = strings[0];
	return record_parse_json(txn, strings[1], strlen(strings[1]), out);
}

int documents_get(struct txn *txn, enum document_kind kind, const char *name, json_t **out)
{
	struct key key = key_of_name(name);
	MDB_val value;
	int found = table_get(txn, tables[kind], &key, &value);

	*out = NULL;
	return found > 0 ? decode(txn, &value, &name, out) : found;
}

int documents_put(struct txn *txn, enum document_kind kind, const char *name,
		  const json_t *document)
{
	struct key key = key_of_name(name);
	autotext record = { 0 };

	if (!document)
		return table_delete(txn, tables[kind], &key);
	record_add_string(&record, name);
	text_add_json(&record, document, JSON_COMPACT);
	record_add_string(&record, "");
	return table_put_text(txn, tables[kind], &key, &record);
}

int documents_all(struct txn *txn, enum document_kind kind, json_t *object)
{
	autoscan scan = scan_of(txn, tables[kind], NULL);
	const char *name;
	json_t *document;
	int more;

	while ((more = scan_next(&scan)) > 0) {
		if (decode(txn, &scan.value, &name, &document) < 0)
			return failure(txn->err);
		json_object_set_new(object, name, document);
	}
	return more;
}

int documents_count(struct txn *txn, enum document_kind kind, size_t *count)
{
	return table_count(txn, tables[kind], count);
}
