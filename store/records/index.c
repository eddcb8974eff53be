#include "store/records/index.h"

struct series_header {
	struct digest setup, family;
	uint64_t batch, size_count;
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

bool level_includes(const struct level *level, const struct target *target)
{
	if (level->match == MATCH_KEY)
		return target_has_key(target, level->name);
	if (level->match == MATCH_DEVICE)
		return target->device && streq(target->device, level->name);
	return streq(level->match == MATCH_MODEL ? target->model : target->kind, level->name);
}

bool first_level_includes(const struct target *target, const struct target *other)
{
	struct level levels[MAX_LEVELS];

	levels_of(target, levels);
	return level_includes(&levels[0], other);
}

/* The cells start at 1, 2, 3, 4, 6, 8, 12 and so on. */
uint8_t cell_of(uint64_t size)
{
	unsigned top = size < 2 ? 0 : 63 - (unsigned)__builtin_clzll(size);

	return top == 0 ? 0 : (uint8_t)(2 * top - 1 + (size >> (top - 1) & 1));
}

uint64_t cell_start(unsigned cell)
{
	return cell == 0 ? 1 : (uint64_t)(3 - cell % 2) << (cell - 1) / 2;
}

struct key index_prefix(const struct digest *family, const struct level *level)
{
	struct key key = key_of_digest(family);
	uint8_t match = level ? (uint8_t)level->match : 0;

	key_add_number(&key, level ? quick_hash(quick_hash(QUICK_HASH_START, &match, 1),
						level->name, strlen(level->name))
				   : 0);
	return key;
}

void index_add_sizes(struct key *key, const struct shape_key *shape_key)
{
	for (size_t i = 0; i < shape_key->size_count; i++)
		key_add(key, &(uint8_t){ cell_of(shape_key->sizes[i]) }, 1);
	key_add_sizes(key, shape_key);
}

struct key names_prefix(const char *task)
{
	return key_of_number(quick_hash(QUICK_HASH_START, task, strlen(task)));
}

struct key index_key(const struct series_info *info, const struct level *level)
{
	struct key key = index_prefix(&info->shape_key.family, level);

	index_add_sizes(&key, &info->shape_key);
	key_add(&key, &info->setup, sizeof(info->setup));
	key_add_number(&key, info->batch);
	return key;
}

struct key names_key(const struct series_info *info)
{
	struct key key = names_prefix(info->task);

	key_add(&key, &info->id, sizeof(info->id));
	return key;
}

/* Puts @record, or deletes for NULL. */
static int set_entry(struct txn *txn, enum table table, const struct key *key,
		     const struct text *record)
{
	return record ? table_put_text(txn, table, key, record) : table_delete(txn, table, key);
}

static int set_entries(struct txn *txn, const struct series_info *info, const struct target *target,
		       const struct text *index_record, const struct text *series_record)
{
	struct level levels[MAX_LEVELS];
	size_t count = *info->backend ? levels_of(target, levels) : 1;
	struct key key;

	for (size_t i = 0; i < count; i++) {
		key = index_key(info, *info->backend ? &levels[i] : NULL);
		if (set_entry(txn, TABLE_INDEX, &key, index_record) < 0)
			return failure(txn->err);
	}
	key = names_key(info);
	if (set_entry(txn, TABLE_NAMES, &key, series_record ? &(struct text){ 0 } : NULL) < 0)
		return failure(txn->err);
	key = key_of_digest(&info->id);
	return set_entry(txn, TABLE_SERIES, &key, series_record);
}

static int register_with(struct txn *txn, const struct series_info *info,
			 const struct target *target, uint64_t stamp)
{
	const struct series_header own = { info->setup, info->shape_key.family, info->batch,
					   info->shape_key.size_count };
	struct index_header header = { info->id, stamp };
	autotext index_record = { 0 };
	autotext series_record = { 0 };

	text_add_bytes(&index_record, &header, sizeof(header));
	record_add_string(&index_record, *info->backend ? info->shape : "");
	text_add_bytes(&series_record, &own, sizeof(own));
	record_add_string(&series_record, info->task);
	record_add_string(&series_record, info->backend);
	record_add_string(&series_record, info->shape);
	text_add_bytes(&series_record, info->shape_key.sizes,
		       info->shape_key.size_count * sizeof(uint64_t));
	return set_entries(txn, info, target, &index_record, &series_record);
}

int series_register(struct txn *txn, const struct series_info *info, const struct target *target)
{
	uint64_t stamp;

	return counter_next(txn, "stamp", &stamp) < 0 ? failure(txn->err)
						      : register_with(txn, info, target, stamp);
}

int series_register_at(struct txn *txn, const struct series_info *info, const struct target *target,
		       uint64_t stamp)
{
	struct key key = index_key(info, &(struct level){ MATCH_KIND, target->kind });
	struct index_header present = { 0 };
	const char *shape;
	MDB_val value;
	int found = table_get(txn, TABLE_INDEX, &key, &value);

	if (found < 0)
		return found;
	if (found && !record_read(&value, &present, sizeof(present), &shape, 1))
		return fail_damaged(txn, "the index");
	return register_with(txn, info, target, MAX(stamp, present.stamp));
}

int series_unregister(struct txn *txn, const struct series_info *info, const struct target *target)
{
	return set_entries(txn, info, target, NULL, NULL);
}

int series_decode(struct txn *txn, const MDB_val *key, const MDB_val *value,
		  struct series_info *out)
{
	struct series_header header;
	const char *strings[3], *sizes;

	if (key->mv_size != sizeof(out->id) ||
	    !record_read(value, &header, sizeof(header), strings, ARRAY_SIZE(strings)))
		return fail_damaged(txn, "a series");
	sizes = strings[2] + strlen(strings[2]) + 1;
	if (header.size_count > TASK_MAX_SIZES ||
	    sizes + header.size_count * sizeof(uint64_t) !=
		    (const char *)value->mv_data + value->mv_size)
		return fail_damaged(txn, "a series");
	*out = (struct series_info){
		.setup = header.setup,
		.shape_key = { header.family, header.size_count, { 0 } },
		.batch = header.batch,
		.task = strings[0],
		.backend = strings[1],
		.shape = strings[2],
	};
	memcpy(&out->id, key->mv_data, sizeof(out->id));
	memcpy(out->shape_key.sizes, sizes, header.size_count * sizeof(uint64_t));
	return 0;
}

int series_find(struct txn *txn, const struct digest *id, struct series_info *out)
{
	struct key key = key_of_digest(id);
	MDB_val value;
	int found = table_get(txn, TABLE_SERIES, &key, &value);

	if (found > 0 && series_decode(txn, &(MDB_val){ key.length, key.bytes }, &value, out) < 0)
		return failure(txn->err);
	return found;
}

int series_get(struct txn *txn, const struct digest *id, struct series_info *out)
{
	int found = series_find(txn, id, out);

	return found == 0 ? fail_damaged(txn, "a series") : MIN(found, 0);
}

int index_decode(const struct scan *scan, struct index_entry *out)
{
	size_t tail = scan->key.mv_size - INDEX_TAIL_BYTES;

	if (scan->key.mv_size < INDEX_TAIL_BYTES ||
	    !record_read(&scan->value, &out->header, sizeof(out->header), &out->shape, 1))
		return fail_damaged(scan->txn, "the index");
	if (machine_get(scan->txn, (const char *)scan->key.mv_data + tail, &out->machine) < 0)
		return failure(scan->txn->err);
	return batch_get(scan->txn, key_number_at(&scan->key, tail + sizeof(struct digest)),
			 &out->batch);
}
