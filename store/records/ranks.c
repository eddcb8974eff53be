#include "store/records/ranks.h"

#include <zlib.h>

/* No properties start so. */
#define CHECKSUM_MARK '#'

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number)
{
	struct key key = ranks_prefix(series, tier);
	uint64_t bits;

	/* Positive doubles sort as their bits do. */
	memcpy(&bits, &score, sizeof(bits));
	key_add_number(&key, bits);
	key_add_number(&key, number);
	return key;
}

struct key ranks_prefix(const struct digest *series, enum tier tier)
{
	struct key prefix = key_of_digest(series);

	key_add(&prefix, &(uint8_t){ (uint8_t)tier }, 1);
	return prefix;
}

static uint32_t checksum_of(const void *bytes, size_t count)
{
	return (uint32_t)crc32_z(0, bytes, count);
}

int rank_put(struct txn *txn, const struct digest *series, const struct rank *rank)
{
	struct key key = rank_key(series, rank->tier, rank->score, rank->number);
	autotext record = { 0 };
	uint32_t checksum;

	text_add_bytes(&record, &rank->definition_hash, sizeof(rank->definition_hash));
	record_add_string(&record, rank->config);
	record_add_string(&record, rank->timing);
	if (rank->properties)
		record_add_string(&record, rank->properties);
	checksum = checksum_of(record.data, record.length);
	text_add_bytes(&record, (char[]){ CHECKSUM_MARK }, 1);
	text_add_bytes(&record, &checksum, sizeof(checksum));
	return table_put_text(txn, TABLE_RANKS, &key, &record);
}

/* LMDB has no checksums, and one changed digit in a config would be served as a tuned value. */
static bool is_intact(const MDB_val *value, const char *tail)
{
	size_t length = (size_t)(tail - (const char *)value->mv_data);
	uint32_t checksum;

	/* A rank of format 1 has none. */
	if (length == value->mv_size)
		return true;
	if (*tail != CHECKSUM_MARK || value->mv_size != length + 1 + sizeof(checksum))
		return false;
	memcpy(&checksum, tail + 1, sizeof(checksum));
	return checksum == checksum_of(value->mv_data, length);
}

int rank_decode(const struct scan *entry, struct rank *out)
{
	const size_t tier_at = sizeof(struct digest);
	uint64_t bits = key_number_at(&entry->key, tier_at + 1);
	const char *strings[3] = { NULL }, *last;

	/* The last string is optional. */
	record_read(&entry->value, &out->definition_hash, sizeof(out->definition_hash), strings,
		    ARRAY_SIZE(strings));
	if (strings[2] && *strings[2] == CHECKSUM_MARK)
		strings[2] = NULL;
	last = strings[2] ? strings[2] : strings[1];
	if (entry->key.mv_size != RANK_KEY_BYTES || !last ||
	    !is_intact(&entry->value, last + strlen(last) + 1))
		return fail_damaged(entry->txn, "a rank");
	out->tier = ((const uint8_t *)entry->key.mv_data)[tier_at];
	memcpy(&out->score, &bits, sizeof(bits));
	out->number = key_number_at(&entry->key, tier_at + 1 + sizeof(bits));
	out->config = strings[0];
	out->timing = strings[1];
	out->properties = strings[2];
	return 0;
}

int rank_next(struct scan *scan, struct rank *out)
{
	int more = scan_next(scan);

	return more > 0 && rank_decode(scan, out) < 0 ? failure(scan->txn->err) : more;
}

int rank_read_config(struct txn *txn, const struct rank *rank, const struct workload *workload,
		     struct config *out)
{
	autojson *json = NULL;

	if (record_parse_json(txn, rank->config, strlen(rank->config), &json) < 0)
		return failure(txn->err);
	return workload_read_config(workload, json, out, txn->err);
}

int rank_to_json(struct txn *txn, const struct rank *rank, json_t **out)
{
	autofree char *text = format_string("{\"config\":%s,%s}", rank->config, rank->timing);

	if (record_parse_json(txn, text, strlen(text), out) < 0)
		return failure(txn->err);
	json_object_set_new(*out, "score", json_real(rank->score));
	return 0;
}

int rank_put_json(struct txn *txn, const struct digest *series, const json_t *json, enum tier tier,
		  uint64_t number)
{
	const struct timing read = timing_from_json(json);
	autotext config = { 0 };
	autotext timing = { 0 };

	text_add_json(&config, json_object_get(json, "config"), JSON_COMPACT);
	text_add_timing(&timing, &read);
	return rank_put(txn, series,
			&(struct rank){ .tier = tier,
					.score = json_get_number(json, "score"),
					.number = number,
					.config = text_string(&config),
					.timing = timing.data });
}
