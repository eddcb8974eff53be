#include "store/records/batches.h"

#include "store/db/table.h"

struct batch_header {
	uint8_t is_live, is_package;
};

static int decode(struct txn *txn, uint64_t id, const MDB_val *value, struct batch *out)
{
	struct batch_header header;
	const char *strings[3];

	if (!record_read(value, &header, sizeof(header), strings, ARRAY_SIZE(strings)))
		return fail_damaged(txn, "a batch");
	*out = (struct batch){ id,	   header.is_live, header.is_package,
			       strings[0], strings[1],	   strings[2] };
	return 0;
}

int batch_get(struct txn *txn, uint64_t id, struct batch *out)
{
	struct key key = key_of_number(id);
	MDB_val value;
	int found = id == NO_BATCH ? 0 : table_get(txn, TABLE_BATCHES, &key, &value);

	*out = (struct batch){ id, id == NO_BATCH, false, "", "", "" };
	return found > 0 ? decode(txn, id, &value, out) : found;
}

int batch_put(struct txn *txn, const struct batch *batch)
{
	struct batch_header header = { batch->is_live, batch->is_package };
	struct key key = key_of_number(batch->id);
	autotext record = { 0 };

	text_add_bytes(&record, &header, sizeof(header));
	record_add_string(&record, batch->name);
	record_add_string(&record, batch->version);
	record_add_string(&record, batch->details);
	return table_put_text(txn, TABLE_BATCHES, &key, &record);
}

int batch_next(struct scan *scan, struct batch *out)
{
	struct txn *txn = scan->txn;
	int more = scan_next(scan);

	return more > 0 && decode(txn, key_number_at(&scan->key, 0), &scan->value, out) < 0
		       ? failure(txn->err)
		       : more;
}

int batch_find_package(struct txn *txn, const char *name, struct batch *out)
{
	autoscan scan = scan_of(txn, TABLE_BATCHES, NULL);
	int more;

	while ((more = batch_next(&scan, out)) > 0)
		if (out->is_live && out->is_package && streq(out->name, name))
			break;
	return more;
}

int packages_list(struct txn *txn, json_t *list)
{
	autoscan scan = scan_of(txn, TABLE_BATCHES, NULL);
	struct batch batch;
	int more;

	while ((more = batch_next(&scan, &batch)) > 0) {
		size_t at = json_array_size(list);
		json_t *details;

		if (!batch.is_live || !batch.is_package)
			continue;
		while (at > 0 && strcmp(json_get_string(json_array_get(list, at - 1), "name"),
					batch.name) > 0)
			at--;
		if (record_parse_json(txn, batch.details, strlen(batch.details), &details) < 0)
			return failure(txn->err);
		json_array_insert_new(list, at, details);
	}
	return more;
}
