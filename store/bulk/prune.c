#include "store/bulk/prune.h"

#include "store/records/index.h"
#include "store/records/jobs.h"
#include "store/records/outbound_jobs.h"
#include "store/records/playoffs.h"
#include "store/replication/sharing.h"
#include "store/store.h"

#define ENTRIES_PER_COMMIT 1000
#define SCORE_OF_BASE 1.0

/* The successes of a series that later jobs build on. */
struct spared_trials {
	double last_score; /* of the last of the best ones */
	uint64_t last_number;
	uint64_t *anchors; /* the numbers of those that were the best when they were made */
	size_t anchor_count, anchor_capacity;
	json_t *placed; /* the configs of the latest play-off, and of its tier of the ranks */
};

/* A commit changes a copy of this, since it may be run again. */
struct progress {
	struct key from;
	struct key stayed; /* the last trial that was kept */
	bool is_done;
	struct pruned pruned;
};

struct pruner {
	const struct pruning *pruning;
	enum table table;
	int (*visit)(struct pruner *pruner, const struct key *key, const MDB_val *value);
	struct progress done, next;

	/* These last for one transaction. */
	struct txn *txn;
	size_t work;
	json_t *busy_tasks; /* the names of those with a job that has not ended */
	bool has_series, is_series_spared;
	struct digest series;
	struct spared_trials spared;
};

static int add_placed(const struct stored_trial *trial, void *placed)
{
	json_array_append(placed, trial->config);
	return 0;
}

/* The ranks come best first, so one that is older than all before it was once the best. */
static void note_if_anchor(struct spared_trials *spared, uint64_t number)
{
	if (spared->anchor_count > 0 && number > spared->anchors[spared->anchor_count - 1])
		return;
	array_grow(&spared->anchors, &spared->anchor_capacity, spared->anchor_count,
		   sizeof(number));
	spared->anchors[spared->anchor_count++] = number;
}

/* With the @keep best among them. */
static int spared_trials_find(struct txn *txn, const struct digest *series, uint64_t keep,
			      struct spared_trials *out)
{
	struct key prefix = ranks_prefix(series, TIER_TRIAL);
	autoplayoff playoff = { 0 };
	autoscan scan = scan_of(txn, TABLE_RANKS, &prefix);
	struct rank rank;
	int more;

	*out = (struct spared_trials){ .placed = json_array() };
	if (playoff_get(txn, series, &playoff) < 0 ||
	    trials_each_ranked(txn, series, TIER_PLAYOFF, add_placed, out->placed) < 0)
		return failure(txn->err);
	for (size_t i = 0; i < playoff.count; i++)
		add_placed(&playoff.places[i], out->placed);
	for (uint64_t count = 0; (more = rank_next(&scan, &rank)) > 0; count++) {
		note_if_anchor(out, rank.number);
		if (count < keep) {
			out->last_score = rank.score;
			out->last_number = rank.number;
		}
	}
	return more;
}

static void spared_trials_free(struct spared_trials *spared)
{
	free(spared->anchors);
	json_decref(spared->placed);
	*spared = (struct spared_trials){ 0 };
}

/* For a successful trial that has a rank. */
static bool spared_trials_include(const struct spared_trials *spared,
				  const struct stored_trial *trial, uint64_t number)
{
	for (size_t i = 0; i < spared->anchor_count; i++)
		if (spared->anchors[i] == number)
			return true;
	for (size_t i = 0; i < json_array_size(spared->placed); i++)
		if (json_equal(json_array_get(spared->placed, i), trial->config))
			return true;
	return trial->score == SCORE_OF_BASE || trial->score < spared->last_score ||
	       (trial->score == spared->last_score && number <= spared->last_number);
}

static int drop(struct pruner *pruner, enum table table, const struct key *key)
{
	MDB_val value = { 0 };

	if (table_get(pruner->txn, table, key, &value) < 0)
		return failure(pruner->txn->err);
	pruner->work++;
	pruner->next.pruned.bytes += key->length + value.mv_size;
	return pruner->pruning->is_dry_run ? 0 : table_delete(pruner->txn, table, key);
}

static bool job_is_old(const struct pruner *pruner, const struct job *job)
{
	return job_is_finished(job) &&
	       (double)job->created + job->elapsed <= pruner->pruning->until;
}

static int prune_job(struct pruner *pruner, const struct key *key, const MDB_val *value)
{
	autojob job = { 0 };

	if (jobs_parse(pruner->txn, value->mv_data, value->mv_size, &job) < 0)
		return failure(pruner->txn->err);
	if (!job_is_old(pruner, &job))
		return 0;
	for (int64_t i = 0; i < job.tried; i++) {
		struct key listed = *key;

		key_add_number(&listed, (uint64_t)i);
		if (drop(pruner, TABLE_JOB_TRIALS, &listed) < 0)
			return failure(pruner->txn->err);
	}
	pruner->next.pruned.jobs++;
	return drop(pruner, TABLE_JOBS, key);
}

static int list_busy_tasks(struct pruner *pruner)
{
	struct txn *txn = pruner->txn;
	uint64_t id = 0;
	int more;

	pruner->busy_tasks = json_object();
	while ((more = jobs_next_queued(txn, &id)) > 0) {
		autojob job = { 0 };

		if (jobs_load(txn, id, &job) < 0)
			return failure(txn->err);
		if (job.task)
			json_object_set_new(pruner->busy_tasks, job.task, json_true());
	}
	return more;
}

/* Imports are kept whole, since the next one must know what it repeats. */
static int enter_series(struct pruner *pruner, const struct key *key)
{
	struct txn *txn = pruner->txn;
	struct series_info info;
	int found;

	if (pruner->has_series && memcmp(&pruner->series, key->bytes, sizeof(pruner->series)) == 0)
		return 0;
	memcpy(&pruner->series, key->bytes, sizeof(pruner->series));
	pruner->has_series = true;
	pruner->is_series_spared = true;
	found = series_find(txn, &pruner->series, &info);
	if (found <= 0)
		return found;
	if (!pruner->busy_tasks && list_busy_tasks(pruner) < 0)
		return failure(txn->err);
	pruner->is_series_spared =
		info.batch != NO_BATCH || json_object_get(pruner->busy_tasks, info.task);
	spared_trials_free(&pruner->spared);
	return pruner->is_series_spared
		       ? 0
		       : spared_trials_find(txn, &pruner->series, pruner->pruning->keep,
					    &pruner->spared);
}

/* 1 if the job is gone, or in a dry run would be. */
static int has_lost_job(struct pruner *pruner, uint64_t id)
{
	struct key key = key_of_number(id);
	autojob job = { 0 };
	int found = table_has(pruner->txn, TABLE_JOBS, &key);

	if (found <= 0 || !pruner->pruning->is_dry_run)
		return found < 0 ? found : !found;
	return jobs_load(pruner->txn, id, &job) < 0 ? failure(pruner->txn->err)
						    : job_is_old(pruner, &job);
}

/* The key of a trial or a play-off ends in its number. */
static uint64_t number_in(const struct key *key)
{
	return key_number_at(&(MDB_val){ key->length, (void *)key->bytes },
			     key->length - sizeof(uint64_t));
}

static int drop_numbered(struct pruner *pruner, const struct key *key)
{
	struct key entry = key_of_number(number_in(key));

	if (!pruner->pruning->is_dry_run && table_delete(pruner->txn, TABLE_JOURNAL, &entry) < 0)
		return failure(pruner->txn->err);
	return drop(pruner, pruner->table, key);
}

/* 1 if a trial or a play-off is old, and neither the fleet nor any job has a use for it. */
static int is_unwanted(struct pruner *pruner, const struct key *key, int64_t time, uint64_t job,
		       const char *fleet_job)
{
	autonote note = { 0 };
	int found;

	if ((double)time > pruner->pruning->until)
		return 0;
	if (enter_series(pruner, key) < 0)
		return failure(pruner->txn->err);
	if (pruner->is_series_spared)
		return 0;
	found = sharing_is_pending(pruner->txn, number_in(key));
	if (found != 0)
		return MIN(found, 0);
	found = has_lost_job(pruner, job);
	if (found <= 0 || !*fleet_job)
		return found;
	return outbound_load(pruner->txn, fleet_job, &note) < 0 ? failure(pruner->txn->err)
								: has_lost_job(pruner, note.job);
}

/* Any member may have to take over an outbound job that has not ended. */
static int prune_outbound_job(struct pruner *pruner, const struct key *key, const MDB_val *value)
{
	autojson *json = NULL;
	autonote note = { 0 };
	int goes;

	if (record_parse_json(pruner->txn, value->mv_data, value->mv_size, &json) < 0)
		return failure(pruner->txn->err);
	note = outbound_note_from_json(json);
	if (!(note.is_over || note.is_withdrawn) || (double)note.time > pruner->pruning->until)
		return 0;
	goes = has_lost_job(pruner, note.job);
	if (goes <= 0)
		return goes;
	if (!pruner->pruning->is_dry_run &&
	    table_delete_all(pruner->txn, TABLE_ERRAND_TRIALS, key) < 0)
		return failure(pruner->txn->err);
	return drop(pruner, TABLE_ERRANDS, key);
}

/* 1 if a later entry starts with the same @length bytes. */
static int has_successor(struct txn *txn, enum table table, const struct key *key, size_t length)
{
	struct key prefix = key_of(key->bytes, length);
	autoscan scan = scan_of(txn, table, &prefix);

	if (scan_seek(&scan, key) < 0)
		return failure(txn->err);
	return scan_next(&scan);
}

static int prune_playoff(struct pruner *pruner, const struct key *key, const MDB_val *value)
{
	autoplayoff playoff = { 0 };
	int goes = playoff_decode(pruner->txn, value, &playoff);

	if (goes == 0)
		goes = is_unwanted(pruner, key, playoff.time, playoff.job, "");
	if (goes > 0)
		goes = has_successor(pruner->txn, TABLE_PLAYOFFS, key, sizeof(struct digest));
	if (goes <= 0)
		return goes;
	pruner->next.pruned.playoffs++;
	return drop_numbered(pruner, key);
}

static int drop_log(struct pruner *pruner, const struct key *key, struct stored_trial *trial)
{
	char *reason = trial->outcome.reason;
	size_t cause = strcspn(reason, "\n");

	if (!reason[cause])
		return 0;
	pruner->next.pruned.logs++;
	pruner->next.pruned.bytes += strlen(reason + cause);
	if (pruner->pruning->is_dry_run)
		return 0;
	reason[cause] = '\0';
	return trial_put(pruner->txn, key, trial);
}

/* 1 if the trial may go. A later one of its config finds the rank that it leaves. */
static int leave_rank(struct pruner *pruner, const struct key *key,
		      const struct stored_trial *trial)
{
	uint64_t number = number_in(key);
	struct key rank = rank_key(&pruner->series, TIER_TRIAL, trial->score, number),
		   config = key_of(key->bytes, TRIAL_NUMBER_OFFSET);
	int is_ranked = table_has(pruner->txn, TABLE_RANKS, &rank);

	if (is_ranked <= 0)
		return is_ranked < 0 ? is_ranked : 1;
	if (spared_trials_include(&pruner->spared, trial, number))
		return 0;
	if (!pruner->pruning->is_dry_run &&
	    table_put(pruner->txn, TABLE_PRUNED, &config, rank.bytes, rank.length) < 0)
		return failure(pruner->txn->err);
	return 1;
}

/* 1 if it goes. Once one trial of a config stays, so do its later ones, which overrule it. */
static int trial_goes(struct pruner *pruner, const struct key *key, struct stored_trial *trial)
{
	enum trial_status status = trial->outcome.status;
	const struct key *stayed = &pruner->next.stayed;
	int goes = is_unwanted(pruner, key, trial->time, trial->job, trial->fleet_job);

	if (goes <= 0 ||
	    (stayed->length > 0 && memcmp(stayed->bytes, key->bytes, TRIAL_NUMBER_OFFSET) == 0))
		return MIN(goes, 0);
	if (status == TRIAL_OK)
		return leave_rank(pruner, key, trial);
	if (status == TRIAL_TIMEOUT && !trial->is_default)
		return 1;
	goes = has_successor(pruner->txn, TABLE_TRIALS, key, TRIAL_NUMBER_OFFSET);
	return goes == 0 ? drop_log(pruner, key, trial) : goes;
}

static int prune_trial(struct pruner *pruner, const struct key *key, const MDB_val *value)
{
	autostored_trial trial = { 0 };
	int goes;

	if (trial_decode(pruner->txn, value, &trial) < 0)
		return failure(pruner->txn->err);
	goes = trial_goes(pruner, key, &trial);
	if (goes == 0)
		pruner->next.stayed = *key;
	if (goes <= 0)
		return goes;
	pruner->next.pruned.trials++;
	return drop_numbered(pruner, key);
}

/* Each entry is sought afresh, since the visit before may have changed the table. */
static int visit_next(struct pruner *pruner)
{
	struct progress *next = &pruner->next;
	autoscan scan = scan_of(pruner->txn, pruner->table, NULL);
	struct key key;
	int more = scan_seek(&scan, &next->from);

	next->is_done = more == 0;
	if (more <= 0)
		return more;
	key = next->from = key_of(scan.key.mv_data, MIN(scan.key.mv_size, TRIAL_KEY_BYTES));
	key_add(&next->from, "", 1);
	return pruner->visit(pruner, &key, &scan.value);
}

static int prune_some(struct txn *txn, void *context)
{
	struct pruner *pruner = context;
	int status = 0;

	pruner->txn = txn;
	pruner->next = pruner->done;
	pruner->has_series = false;
	for (pruner->work = 0;
	     pruner->work < ENTRIES_PER_COMMIT && !pruner->next.is_done && status == 0;
	     pruner->work++)
		status = visit_next(pruner);
	json_decref(STEAL(pruner->busy_tasks));
	spared_trials_free(&pruner->spared);
	return status;
}

static int take_step(struct store *store, struct pruner *pruner, struct error *err)
{
	autotxn txn = { 0 };

	if (!pruner->pruning->is_dry_run)
		return store_write(store, prune_some, pruner, err);
	return store_read(store, &txn, err) < 0 ? failure(err) : prune_some(&txn, pruner);
}

int prune(struct store *store, const struct pruning *pruning, struct pruned *out, struct error *err)
{
	/* The jobs come first, since a trial stays while its job does. */
	struct pruner passes[] = {
		{ .pruning = pruning, .table = TABLE_JOBS, .visit = prune_job },
		{ .pruning = pruning, .table = TABLE_TRIALS, .visit = prune_trial },
		{ .pruning = pruning, .table = TABLE_PLAYOFFS, .visit = prune_playoff },
		{ .pruning = pruning, .table = TABLE_ERRANDS, .visit = prune_outbound_job },
	};

	*out = (struct pruned){ 0 };
	for (struct pruner *pass = passes; pass < passes + ARRAY_SIZE(passes); pass++) {
		for (pass->done.pruned = *out; !pass->done.is_done; store_yield()) {
			if (cancel_check(pruning->cancel, err) < 0 ||
			    take_step(store, pass, err) < 0)
				return failure(err);
			pass->done = pass->next;
			*out = pass->done.pruned;
		}
	}
	return 0;
}
