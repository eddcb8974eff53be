#include "store/replication/received.h"

#include "store/records/outbound_jobs.h"
#include "store/records/tasks.h"
#include "store/records/verdict.h"
#include "store/replication/entry.h"
#include "store/replication/sharing.h"

#define MISSING_FLAG "missing"

static int has_record(struct txn *txn, enum table table, struct key key, uint64_t number)
{
	key_add_number(&key, number);
	return table_has(txn, table, &key);
}

/* 1 with what journal_add() got from its maker, or 0 if this store has not kept the entry. */
static int find_subject(struct txn *txn, const struct entry *entry, struct key *out)
{
	const struct digest *series = &entry->record.series.id;
	struct series_info info;

	*out = key_of_digest(series);
	switch (entry->kind) {
	case ENTRY_OPENING:
		return series_get(txn, series, &info) < 0 ? failure(txn->err)
							  : info.batch == NO_BATCH;
	case ENTRY_TRIAL:
		*out = config_key(series, entry->trial.config);
		return has_record(txn, TABLE_TRIALS, *out, entry->number);
	case ENTRY_PLAYOFF:
		return has_record(txn, TABLE_PLAYOFFS, *out, entry->number);
	case ENTRY_TASK:
		*out = task_key(entry->task->name, entry->task->backend);
		return 1;
	case ENTRY_WITHDRAWAL:
		return outbound_key(entry->withdrawn_job, out, txn->err) < 0 ? failure(txn->err)
									     : 1;
	case ENTRY_VERDICT:
		return verdict_key(entry->body, out, txn->err) < 0 ? failure(txn->err) : 1;
	case ENTRY_KIND_COUNT:
		break;
	}
	return 0;
}

/* 1 if it was missing. */
static int note(struct txn *txn, const struct entry *entry)
{
	struct key key = key_of_number(entry->number), subject;
	MDB_val value;
	int is_listed = table_get(txn, TABLE_JOURNAL, &key, &value), is_kept;

	if (is_listed < 0 || (is_listed && journal_origin(&value) != ORIGIN_MISSING))
		return MIN(is_listed, 0);
	is_kept = find_subject(txn, entry, &subject);
	if (is_kept <= 0)
		return is_kept;
	return journal_put(txn, entry->number, entry->kind, ORIGIN_RECEIVED, &subject) < 0
		       ? failure(txn->err)
		       : is_listed;
}

int received_note(struct txn *txn, const struct entries *entries)
{
	int was_missing = 0;

	for (size_t i = 0; i < entries->count; i++) {
		int status = note(txn, &entries->items[i]);

		if (status < 0)
			return status;
		was_missing |= status;
	}
	return was_missing;
}

/* 1 if a local user's task has the name, and would go out in place of the fleet's. */
static int is_shadowed(struct txn *txn, const struct key *name)
{
	struct stored_task task;
	MDB_val value;
	int found = table_get(txn, TABLE_TASKS, name, &value);

	if (found <= 0)
		return found;
	return task_decode(txn, &value, &task) < 0 ? failure(txn->err) : task.owner != NO_OWNER;
}

/* Lowers *@before to the number just below the first entry that changed. */
static int change_origins(struct txn *txn, enum entry_origin from, enum entry_origin to,
			  uint64_t *before)
{
	autoscan scan = scan_of(txn, TABLE_JOURNAL, NULL);
	int more;

	while ((more = scan_next(&scan)) > 0) {
		enum entry_kind kind;
		struct key subject;
		uint64_t number;
		int stays = 0;

		if (journal_decode(&scan, &kind, &subject) < 0 ||
		    (kind == ENTRY_TASK && (stays = is_shadowed(txn, &subject)) < 0))
			return failure(txn->err);
		if (stays || journal_origin(&scan.value) != from)
			continue;
		number = key_number_at(&scan.key, 0);
		*before = MIN(*before, number - 1);
		if (journal_put(txn, number, kind, to, &subject) < 0)
			return failure(txn->err);
	}
	return more;
}

int received_mark_missing(struct txn *txn)
{
	return change_origins(txn, ORIGIN_RECEIVED, ORIGIN_MISSING, &(uint64_t){ 0 }) < 0
		       ? failure(txn->err)
		       : counter_set(txn, MISSING_FLAG, true);
}

int received_may_be_missing(struct txn *txn)
{
	uint64_t flag;

	return counter_get(txn, MISSING_FLAG, &flag) < 0 ? failure(txn->err) : flag != 0;
}

int received_adopt_missing(struct txn *txn)
{
	struct bookmark bookmark;

	if (bookmark_get(txn, &bookmark) < 0 ||
	    change_origins(txn, ORIGIN_MISSING, ORIGIN_OWN, &bookmark.echoed) < 0 ||
	    bookmark_put(txn, &bookmark) < 0)
		return failure(txn->err);
	return counter_set(txn, MISSING_FLAG, false);
}
