#include "store/replication/sharing.h"

#include <sodium.h>

#include "store/records/journal.h"
#include "store/records/outbound_jobs.h"
#include "store/records/record.h"
#include "store/records/tasks.h"
#include "store/records/verdict_writer.h"

#define JOURNAL_FORMAT 1

/*
 * Format 0 listed no received entries, and passed over the messages of a member whose clock was far
 * ahead. Reading the log again, and sending our own again, makes up for both.
 */
static int upgrade(struct txn *txn)
{
	uint64_t format;

	if (counter_get(txn, "journal_format", &format) < 0)
		return failure(txn->err);
	if (format == JOURNAL_FORMAT)
		return 0;
	return bookmark_put(txn, &(struct bookmark){ 0 }) < 0
		       ? failure(txn->err)
		       : counter_set(txn, "journal_format", JOURNAL_FORMAT);
}

int sharing_begin(struct txn *txn, const char *host, struct digest *member)
{
	autotext identity = { 0 };
	uint64_t salt;

	if (counter_get(txn, "salt", &salt) < 0)
		return failure(txn->err);
	if (salt == 0)
		randombytes_buf(&salt, sizeof(salt));
	text_add_bytes(&identity, &salt, sizeof(salt));
	record_add_string(&identity, host);
	record_add_string(&identity, store_dir(txn->store));
	*member = digest_of(identity.data, identity.length);
	if (counter_set(txn, "salt", salt) < 0 || upgrade(txn) < 0 ||
	    verdicts_share_backlog(txn) < 0)
		return failure(txn->err);
	return journal_set_on(txn, true);
}

int sharing_end(struct txn *txn)
{
	return journal_set_on(txn, false);
}

int sharing_is_on(struct txn *txn)
{
	return journal_is_on(txn);
}

int bookmark_get(struct txn *txn, struct bookmark *out)
{
	if (counter_get(txn, "position", &out->position) < 0 ||
	    counter_get(txn, "position_hash", &out->hash) < 0)
		return failure(txn->err);
	return counter_get(txn, "echoed", &out->echoed);
}

int bookmark_put(struct txn *txn, const struct bookmark *bookmark)
{
	if (counter_set(txn, "position", bookmark->position) < 0 ||
	    counter_set(txn, "position_hash", bookmark->hash) < 0)
		return failure(txn->err);
	return counter_set(txn, "echoed", bookmark->echoed);
}

int sharing_is_pending(struct txn *txn, uint64_t number)
{
	struct key key = key_of_number(number);
	struct bookmark bookmark;
	int found = sharing_is_on(txn);
	MDB_val entry;

	if (found > 0)
		found = table_get(txn, TABLE_JOURNAL, &key, &entry);
	if (found <= 0)
		return found;
	if (journal_origin(&entry) != ORIGIN_OWN)
		return journal_origin(&entry) == ORIGIN_MISSING;
	return bookmark_get(txn, &bookmark) < 0 ? failure(txn->err) : number > bookmark.echoed;
}

struct task_counters {
	char number[48], definition[48];
};

static struct task_counters counters_of_task(const struct key *key)
{
	struct digest digest = digest_of(key->bytes, key->length);
	struct task_counters names;

	stpcpy(stpcpy(names.number, "task "), digest_hex(&digest).string);
	stpcpy(stpcpy(names.definition, "definition "), digest_hex(&digest).string);
	return names;
}

static uint64_t abridge(const struct digest *definition)
{
	return quick_hash(QUICK_HASH_START, definition, sizeof(*definition));
}

static int note_task(struct txn *txn, const struct task_counters *names, uint64_t number,
		     const struct digest *definition)
{
	return counter_set(txn, names->number, number) < 0
		       ? failure(txn->err)
		       : counter_set(txn, names->definition, abridge(definition));
}

int sharing_note_task(struct txn *txn, const struct task *task, uint64_t number)
{
	const struct key key = task_key(task->name, task->backend);
	const struct task_counters names = counters_of_task(&key);
	uint64_t latest;

	if (counter_get(txn, names.number, &latest) < 0)
		return failure(txn->err);
	if (number <= latest)
		return 0;
	return note_task(txn, &names, number, &task->definition_hash) < 0 ? failure(txn->err) : 1;
}

int sharing_add_task(struct txn *txn, const char *name, const char *backend)
{
	const struct key key = task_key(name, backend);
	const struct task_counters names = counters_of_task(&key);
	struct stored_task stored;
	uint64_t shared, number;
	int found = tasks_get(txn, name, backend, &stored);

	if (found <= 0)
		return found;
	if (counter_get(txn, names.definition, &shared) < 0)
		return failure(txn->err);
	if (shared == abridge(&stored.definition_hash))
		return 0;
	if (journal_add(txn, ENTRY_TASK, &key, &number) < 0)
		return failure(txn->err);
	return note_task(txn, &names, number, &stored.definition_hash);
}

int sharing_add_withdrawal(struct txn *txn, const char *fleet_job)
{
	struct key key;
	uint64_t number;

	if (outbound_key(fleet_job, &key, txn->err) < 0)
		return failure(txn->err);
	return journal_add(txn, ENTRY_WITHDRAWAL, &key, &number);
}

static int add_series(struct txn *txn, const struct key *subject, json_t *entry)
{
	const struct machine *machine;
	struct series_info info;
	struct digest id;
	json_t *shape, *series;

	memcpy(&id, subject->bytes, sizeof(id));
	if (series_get(txn, &id, &info) < 0 || machine_get(txn, &info.setup, &machine) < 0 ||
	    record_parse_json(txn, info.shape, strlen(info.shape), &shape) < 0)
		return failure(txn->err);
	series = series_to_json(&info, &machine->setup);
	json_object_set_new(series, "id", json_string(digest_hex(&id).string));
	json_object_set_new(series, "shape", shape);
	json_object_set_new(entry, "series", series);
	return 0;
}

/* 1 with what the entry says, or 0 if that has been pruned. */
static int read_body(struct txn *txn, enum entry_kind kind, struct key key, uint64_t number,
		     json_t **out)
{
	static const enum table tables[ENTRY_KIND_COUNT] = {
		[ENTRY_TRIAL] = TABLE_TRIALS,
		[ENTRY_PLAYOFF] = TABLE_PLAYOFFS,
		[ENTRY_TASK] = TABLE_TASKS,
		[ENTRY_VERDICT] = TABLE_VERDICTS,
	};
	struct stored_task task;
	struct digest fleet_job;
	MDB_val value;
	int found;

	if (kind == ENTRY_OPENING) {
		*out = json_true();
		return 1;
	}
	if (kind == ENTRY_WITHDRAWAL) {
		memcpy(&fleet_job, key.bytes, sizeof(fleet_job));
		*out = json_string(digest_hex(&fleet_job).string);
		return 1;
	}
	if (kind != ENTRY_TASK)
		key_add_number(&key, kind == ENTRY_VERDICT ? NO_BATCH : number);
	found = table_get(txn, tables[kind], &key, &value);
	if (found <= 0)
		return found;
	if (kind == ENTRY_TASK) {
		if (task_decode(txn, &value, &task) < 0)
			return failure(txn->err);
		value = (MDB_val){ strlen(task.definition), (void *)task.definition };
	}
	return record_parse_json(txn, value.mv_data, value.mv_size, out) < 0 ? failure(txn->err)
									     : 1;
}

static int read_entry(const struct scan *scan, json_t **out)
{
	uint64_t number = key_number_at(&scan->key, 0);
	struct txn *txn = scan->txn;
	autojson *entry = NULL;
	enum entry_kind kind;
	struct key subject;
	json_t *body;
	int found;

	if (journal_decode(scan, &kind, &subject) < 0)
		return failure(txn->err);
	found = read_body(txn, kind, subject, number, &body);
	if (found <= 0)
		return found;
	entry = json_pack("{s:I, s:o}", "number", (json_int_t)number, entry_kind_names[kind], body);
	if (kind <= ENTRY_PLAYOFF && add_series(txn, &subject, entry) < 0)
		return failure(txn->err);
	*out = STEAL(entry);
	return 1;
}

static int seek_after(struct scan *scan, uint64_t number)
{
	struct key after = key_of_number(number + 1);

	return scan_seek(scan, &after);
}

int sharing_next(struct txn *txn, uint64_t *number, json_t **entry)
{
	autoscan scan = scan_of(txn, TABLE_JOURNAL, NULL);
	int more, found;

	for (more = seek_after(&scan, *number); more > 0; more = scan_next(&scan)) {
		*number = key_number_at(&scan.key, 0);
		if (journal_origin(&scan.value) == ORIGIN_OWN &&
		    (found = read_entry(&scan, entry)) != 0)
			return found;
	}
	return more;
}

int sharing_count(struct txn *txn, uint64_t number, size_t *count)
{
	autoscan scan = scan_of(txn, TABLE_JOURNAL, NULL);
	int more = seek_after(&scan, number);

	for (*count = 0; more > 0; more = scan_next(&scan))
		*count += journal_origin(&scan.value) == ORIGIN_OWN;
	return more;
}
