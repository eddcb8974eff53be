#include "store/index.h"

struct setup_header {
	struct digest source;
	uint8_t cache;
};

size_t levels_of(const struct target *target, struct level levels[MAX_LEVELS])
{
	size_t count = 0;

	if (!streq(target->model, UNKNOWN_MODEL))
		levels[count++] = (struct level){ MATCH_MODEL, target->model };
	if (target->device)
		levels[count++] = (struct level){ MATCH_DEVICE, target->device };
	for (size_t i = 0; i < target->key_count; i++)
		levels[count++] = (struct level){ MATCH_KEY, target->keys[i] };
	levels[count++] = (struct level){ MATCH_KIND, target->kind };
	return count;
}

int index_family(const struct shape *shape, struct digest *out, struct error *err)
{
	const struct task *task = shape->task;
	autotext text = { 0 };

	text_add_bytes(&text, &task->identity, sizeof(task->identity));
	for (size_t i = 0; i < task->dim_count; i++) {
		size_t at = task->dims_by_name[i];

		record_add_string(&text, task->dims[at].name);
		if (!task->dims[at].is_size)
			text_add_value(&text, shape->values[at]);
		record_add_string(&text, "");
	}
	return digest_of_text(&text, out, err);
}

struct key index_prefix(const struct digest *family, const struct level *level)
{
	struct key key = key_of(family, sizeof(*family));
	uint8_t match = (uint8_t)level->match;

	key_add_number(&key, quick_hash(quick_hash(QUICK_HASH_START, &match, 1), level->name,
					strlen(level->name)));
	return key;
}

void index_add_sizes(struct key *key, const struct shape *shape)
{
	const struct task *task = shape->task;

	for (size_t i = 0; i < task->dim_count; i++)
		if (task->dims[task->dims_by_name[i]].is_size)
			key_add_number(key, (uint64_t)shape->values[task->dims_by_name[i]].integer);
}

int setup_put(struct txn *txn, const struct setup *setup, struct digest *id)
{
	struct setup_header header = { setup->source, (uint8_t)setup->cache };
	autotext record = { 0 };
	struct key key;

	text_add_bytes(&record, &header, sizeof(header));
	record_add_string(&record, setup->target);
	record_add_string(&record, setup->compiler);
	record_add_string(&record, setup->driver);
	record_add_string(&record, setup->method);
	if (digest_of_text(&record, id, txn->err) < 0)
		return failure(txn->err);
	key = key_of(id, sizeof(*id));
	return table_put_text(txn, TABLE_SETUPS, &key, &record);
}

int setup_get(struct txn *txn, const void *id, struct setup *out)
{
	struct key key = key_of(id, sizeof(struct digest));
	struct setup_header header;
	const char *strings[4];
	MDB_val value;
	int found = table_get(txn, TABLE_SETUPS, &key, &value);

	if (found < 0)
		return found;
	if (!found || !record_read(&value, &header, sizeof(header), strings, ARRAY_SIZE(strings)))
		return fail_damaged(txn, "a setup");
	*out = (struct setup){ strings[0], strings[1],	 strings[2],
			       strings[3], header.cache, header.source };
	return 0;
}

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number)
{
	struct key key = key_of(series, sizeof(*series));
	uint8_t tier_byte = (uint8_t)tier;
	uint64_t bits;

	/* Positive doubles sort as their bits do. */
	memcpy(&bits, &score, sizeof(bits));
	key_add(&key, &tier_byte, 1);
	key_add_number(&key, bits);
	key_add_number(&key, number);
	return key;
}

int rank_put(struct txn *txn, const struct key *key, const struct workload *workload,
	     const struct trial *trial)
{
	autojson *config = config_to_json(workload, &trial->config);
	autotext record = { 0 };

	text_add_bytes(&record, &workload->task->definition, sizeof(struct digest));
	text_add_json(&record, config, JSON_COMPACT);
	record_add_string(&record, "");
	text_add_timing(&record, trial->outcome.seconds, trial->speedup);
	record_add_string(&record, "");
	return table_put_text(txn, TABLE_RANKS, key, &record);
}

int rank_decode(struct txn *txn, const MDB_val *value, struct rank *out)
{
	const char *strings[2];

	if (!record_read(value, &out->definition, sizeof(out->definition), strings,
			 ARRAY_SIZE(strings)))
		return fail_damaged(txn, "a rank");
	out->config = strings[0];
	out->timing = strings[1];
	return 0;
}

int rank_read_config(struct txn *txn, const struct rank *rank, const struct workload *workload,
		     struct config *out)
{
	autojson *json = NULL;

	if (record_parse_json(txn, rank->config, strlen(rank->config), &json) < 0)
		return failure(txn->err);
	return workload_read_config(workload, json, out, txn->err);
}
