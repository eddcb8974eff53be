#include "store/records/index.h"

#include <math.h>
#include <zlib.h>

/* No traits start so. */
#define CHECKSUM_MARK '#'

struct series_header {
	struct digest setup, family;
	uint64_t batch, size_count;
};

int place_of_shape(const struct shape *shape, struct place *out, struct error *err)
{
	const struct task *task = shape->task;
	autotext text = { 0 };

	out->size_count = 0;
	text_add_bytes(&text, &task->identity, sizeof(task->identity));
	for (size_t i = 0; i < task->dim_count; i++) {
		size_t at = task->dims_by_name[i];

		record_add_string(&text, task->dims[at].name);
		if (task->dims[at].is_size)
			out->sizes[out->size_count++] = (uint64_t)shape->values[at].integer;
		else
			text_add_value(&text, shape->values[at]);
		record_add_string(&text, "");
	}
	return digest_of_text(&text, &out->family, err);
}

void key_add_sizes(struct key *key, const struct place *place)
{
	for (size_t i = 0; i < place->size_count; i++)
		key_add_number(key, place->sizes[i]);
}

double distance_to(const struct place *place, const MDB_val *key, size_t offset)
{
	double product = 1;

	for (size_t i = 0; i < place->size_count; i++) {
		double one = size_ratio(place->sizes[i],
					key_number_at(key, offset + i * sizeof(uint64_t)));

		product *= one <= FURTHEST_RATIO ? one : INFINITY;
	}
	return product;
}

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
	struct key key = key_of(family, sizeof(*family));
	uint8_t match = level ? (uint8_t)level->match : 0;

	key_add_number(&key, level ? quick_hash(quick_hash(QUICK_HASH_START, &match, 1),
						level->name, strlen(level->name))
				   : 0);
	return key;
}

void index_add_sizes(struct key *key, const struct place *place)
{
	for (size_t i = 0; i < place->size_count; i++)
		key_add(key, &(uint8_t){ cell_of(place->sizes[i]) }, 1);
	key_add_sizes(key, place);
}

struct key names_prefix(const char *task)
{
	return key_of_number(quick_hash(QUICK_HASH_START, task, strlen(task)));
}

struct key index_key(const struct series_info *info, const struct level *level)
{
	struct key key = index_prefix(&info->place.family, level);

	index_add_sizes(&key, &info->place);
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
	key = key_of(&info->id, sizeof(info->id));
	return set_entry(txn, TABLE_SERIES, &key, series_record);
}

static int register_with(struct txn *txn, const struct series_info *info,
			 const struct target *target, uint64_t stamp)
{
	const struct series_header own = { info->setup, info->place.family, info->batch,
					   info->place.size_count };
	struct index_header header = { info->id, stamp };
	autotext index_record = { 0 };
	autotext series_record = { 0 };

	text_add_bytes(&index_record, &header, sizeof(header));
	record_add_string(&index_record, *info->backend ? info->shape : "");
	text_add_bytes(&series_record, &own, sizeof(own));
	record_add_string(&series_record, info->task);
	record_add_string(&series_record, info->backend);
	record_add_string(&series_record, info->shape);
	text_add_bytes(&series_record, info->place.sizes,
		       info->place.size_count * sizeof(uint64_t));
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
		.place = { header.family, header.size_count, { 0 } },
		.batch = header.batch,
		.task = strings[0],
		.backend = strings[1],
		.shape = strings[2],
	};
	memcpy(&out->id, key->mv_data, sizeof(out->id));
	memcpy(out->place.sizes, sizes, header.size_count * sizeof(uint64_t));
	return 0;
}

int series_get(struct txn *txn, const struct digest *id, struct series_info *out)
{
	struct key key = key_of(id, sizeof(*id));
	MDB_val value = { 0 };

	if (table_get(txn, TABLE_SERIES, &key, &value) < 0)
		return failure(txn->err);
	return series_decode(txn, &(MDB_val){ key.length, key.bytes }, &value, out);
}

struct key rank_key(const struct digest *series, enum tier tier, double score, uint64_t number)
{
	struct key key = key_of(series, sizeof(*series));
	uint64_t bits;

	/* Positive doubles sort as their bits do. */
	memcpy(&bits, &score, sizeof(bits));
	key_add(&key, &(uint8_t){ (uint8_t)tier }, 1);
	key_add_number(&key, bits);
	key_add_number(&key, number);
	return key;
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

	text_add_bytes(&record, &rank->definition, sizeof(rank->definition));
	record_add_string(&record, rank->config);
	record_add_string(&record, rank->timing);
	if (rank->traits)
		record_add_string(&record, rank->traits);
	if (text_check(&record, txn->err) < 0)
		return failure(txn->err);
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
	record_read(&entry->value, &out->definition, sizeof(out->definition), strings,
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
	out->traits = strings[2];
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
