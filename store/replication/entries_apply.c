/*
 * The ranks that entries leave have no task's definition, so a lookup checks each config against
 * its own task before it serves it.
 */
#include "store/records/outbound_jobs.h"
#include "store/records/playoffs.h"
#include "store/records/recorded_tasks.h"
#include "store/records/tasks.h"
#include "store/records/verdict_writer.h"
#include "store/replication/entry.h"
#include "store/replication/sharing.h"

/* 1 if the entry's series takes trials, as those of imports do not. */
static int enter_series(struct txn *txn, const struct entry *entry)
{
	struct series_info info = entry->record.series, present;
	int found = series_find(txn, &info.id, &present);

	if (found < 0)
		return found;
	if (found && (present.batch != NO_BATCH || entry->kind != ENTRY_OPENING))
		return present.batch == NO_BATCH;
	if (setup_put(txn, &entry->record.setup, &info.setup) < 0 ||
	    series_register_at(txn, &info, entry->record.target,
			       entry->kind == ENTRY_OPENING ? entry->number : 0) < 0)
		return failure(txn->err);
	return 1;
}

/* It is stored as it came, but for its job, whose number means nothing on another host. */
static int put_record(struct txn *txn, enum table table, const struct key *key, json_t *body,
		      const char *fleet_job)
{
	autojson *record = json_copy(body);
	autonote note = { 0 };

	if (*fleet_job && outbound_load(txn, fleet_job, &note) < 0)
		return failure(txn->err);
	json_object_set_new(record, "job", json_integer((json_int_t)note.job));
	return table_put_json(txn, table, key, record);
}

/* 1 if this trial of the config, or a later one, was here and has been pruned. */
static int was_pruned(struct txn *txn, const struct key *config, uint64_t number)
{
	MDB_val rank;
	int found = table_get(txn, TABLE_PRUNED, config, &rank);

	return found <= 0 ? found : key_number_at(&rank, RANK_KEY_BYTES - sizeof(number)) >= number;
}

static int add_trial(struct txn *txn, const struct entry *entry, const struct key *config,
		     const struct key *key)
{
	const struct stored_trial *trial = &entry->trial;
	const struct digest *series = &entry->record.series.id;
	struct rank rank = entry->record.rank;
	int counts = trial->outcome.status == TRIAL_TIMEOUT ? 0 : trial_is_latest(txn, key);

	rank.number = entry->number;
	if (counts < 0 || (counts && config_unrank(txn, series, config) < 0) ||
	    put_record(txn, TABLE_TRIALS, key, entry->body, trial->fleet_job) < 0 ||
	    (counts && rank.config && rank_put(txn, series, &rank) < 0))
		return failure(txn->err);
	return playoff_restore_ranks(txn, series);
}

/* Our own come back too, and change nothing. */
static int apply_trial(struct txn *txn, const struct entry *entry, uint64_t *trials)
{
	const struct stored_trial *trial = &entry->trial;
	struct key config, key;
	int found;

	if (verdict_add_implied(txn, &entry->record.series.id, trial, false) < 0)
		return failure(txn->err);
	key = config = config_key(&entry->record.series.id, trial->config);
	key_add_number(&key, entry->number);
	found = table_has(txn, TABLE_TRIALS, &key);
	if (found == 0 && (found = was_pruned(txn, &config, entry->number)) > 0)
		return 0;
	if (found < 0 || (!found && add_trial(txn, entry, &config, &key) < 0))
		return failure(txn->err);
	*trials += !found;
	if (!*trial->fleet_job || !trial->is_budgeted)
		return 0;
	return outbound_count_trial(txn, trial->fleet_job, &key, trial->outcome.status != TRIAL_OK);
}

static int apply_playoff(struct txn *txn, const struct entry *entry)
{
	const struct digest *series = &entry->record.series.id;
	struct key key = key_of_digest(series);
	int found;

	key_add_number(&key, entry->number);
	found = table_has(txn, TABLE_PLAYOFFS, &key);
	if (found != 0)
		return MIN(found, 0);
	return put_record(txn, TABLE_PLAYOFFS, &key, entry->body, "") < 0
		       ? failure(txn->err)
		       : playoff_restore_ranks(txn, series);
}

/* A task of one of this host's users stays, and is not hidden either. */
static int apply_task(struct txn *txn, const struct entry *entry)
{
	const struct task *task = entry->task;
	struct stored_task present = { .owner = NO_OWNER };
	int status = sharing_note_task(txn, task, entry->number);

	if (status <= 0)
		return status;
	if (tasks_get(txn, task->name, task->backend, &present) < 0)
		return failure(txn->err);
	status = task_check_name_is_free(txn, task);
	if (present.owner != NO_OWNER || status == ERR_INPUT)
		return 0;
	return status < 0 ? status : tasks_put(txn, task, NO_OWNER, true);
}

static int apply(struct txn *txn, const struct entry *entry, uint64_t *trials)
{
	int status;

	if (journal_advance_clock(txn, entry->number) < 0)
		return failure(txn->err);
	if (entry->kind == ENTRY_TASK)
		return apply_task(txn, entry);
	if (entry->kind == ENTRY_VERDICT)
		return verdict_put(txn, entry->body, NO_BATCH) < 0 ? failure(txn->err) : 0;
	if (entry->kind == ENTRY_WITHDRAWAL)
		return outbound_mark_withdrawn(txn, entry->withdrawn_job, false);
	status = enter_series(txn, entry);
	if (status <= 0 || entry->kind == ENTRY_OPENING)
		return MIN(status, 0);
	return entry->kind == ENTRY_TRIAL ? apply_trial(txn, entry, trials)
					  : apply_playoff(txn, entry);
}

int entries_apply(struct txn *txn, const struct entries *entries, uint64_t *trials)
{
	for (size_t i = 0; i < entries->count; i++)
		if (apply(txn, &entries->items[i], trials) < 0)
			return failure(txn->err);
	return 0;
}
