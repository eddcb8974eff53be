#include "store/check/audit.h"

#include "protocol/job.h"
#include "store/records/index.h"
#include "store/records/journal.h"
#include "store/records/playoffs.h"
#include "store/records/tasks.h"
#include "store/records/verdict.h"

#define NUMBER_BYTES sizeof(uint64_t)
#define DIGEST_BYTES sizeof(struct digest)

void audit_free(struct audit *audit)
{
	json_scanner_free(&audit->scanner);
}

static int disagree_unless(struct audit *audit, bool holds, const char *otherwise)
{
	if (!holds && !audit->disagreement)
		audit->disagreement = otherwise;
	return 0;
}

static int require(struct audit *audit, enum table table, struct key key, const char *otherwise)
{
	int found = audit->compares ? table_has(audit->txn, table, &key) : 1;

	return found < 0 ? found : disagree_unless(audit, found, otherwise);
}

/* 1 if the entry's key starts with the id of a series, as it must. */
static int require_series(struct audit *audit, const struct scan *entry)
{
	struct key series = key_of(entry->key.mv_data, DIGEST_BYTES);
	int found = audit->compares ? table_has(audit->txn, TABLE_SERIES, &series) : 1;
	const char *otherwise = "a record belongs to no series";
	struct batch batch;

	if (found != 0)
		return found;
	/* A dead batch is deleted in many commits, its series first and itself last. */
	if (batch_get(audit->txn, key_number_at(&entry->key, 0), &batch) < 0)
		return failure(audit->txn->err);
	disagree_unless(audit, !batch.is_live, otherwise);
	return require(audit, TABLE_BATCHES, key_of_number(batch.id), otherwise);
}

/* Or its number would be given out again. */
static int require_counted(struct audit *audit, const char *counter, uint64_t number)
{
	uint64_t last;

	if (!audit->compares)
		return 0;
	if (counter_get(audit->txn, counter, &last) < 0)
		return failure(audit->txn->err);
	return disagree_unless(audit, number <= last, "a record's number is above its counter");
}

/* With the scanner, which is quicker than jansson and takes all that AutoTVM writes. */
static int scan_json(struct audit *audit, const char *json, const char *what)
{
	int status = is_utf8(json) ? pyjson_parse(&audit->scanner.json, json, audit->txn->err)
				   : ERR_INPUT;

	return status == ERR_INPUT ? fail_damaged(audit->txn, what) : status;
}

static int scan_value(struct audit *audit, const MDB_val *value, const char *what)
{
	if (json_scanner_read(&audit->scanner, audit->txn, value, what) < 0)
		return failure(audit->txn->err);
	return is_utf8(text_string(&audit->scanner.copy)) ? 0 : fail_damaged(audit->txn, what);
}

static int parse_object(const struct scan *entry, const char *what, json_t **out)
{
	int status = json_parse(entry->value.mv_data, entry->value.mv_size, out, entry->txn->err);

	return status == 0 && json_is_object(*out) ? 0 : fail_damaged(entry->txn, what);
}

static bool is_digest_of(const MDB_val *key, const void *bytes, size_t count)
{
	struct digest digest = digest_of(bytes, count);

	return key->mv_size == sizeof(digest) && memcmp(key->mv_data, &digest, sizeof(digest)) == 0;
}

static int audit_task(struct audit *audit, const struct scan *entry)
{
	struct stored_task task;

	if (task_decode(audit->txn, &entry->value, &task) < 0)
		return failure(audit->txn->err);
	return scan_json(audit, task.definition, "a task");
}

static int count_listed_trials(struct txn *txn, const struct key *job, int64_t *count)
{
	autoscan scan = scan_of(txn, TABLE_JOB_TRIALS, job);
	int more;

	for (*count = 0; (more = scan_next(&scan)) > 0;)
		++*count;
	return more;
}

static int audit_job(struct audit *audit, const struct scan *entry)
{
	uint64_t id = key_number_at(&entry->key, 0);
	struct key key = key_of_number(id);
	struct txn *txn = audit->txn;
	autojson *json = NULL;
	autojob job = { 0 };
	int64_t listed;
	int is_queued;

	if (parse_object(entry, "a job", &json) < 0)
		return failure(txn->err);
	if (!audit->compares)
		return 0;
	if (job_from_json(json, &job, txn->err) < 0)
		return fail_damaged(txn, "a job");
	if ((is_queued = table_has(txn, TABLE_QUEUE, &key)) < 0 ||
	    count_listed_trials(txn, &key, &listed) < 0)
		return failure(txn->err);
	disagree_unless(audit, job.id == id, "a job has another's number");
	disagree_unless(audit, is_queued != job_is_finished(&job),
			"a job's state and the queue disagree");
	disagree_unless(audit, listed == job.tried,
			"a job's list has more or fewer trials than it tried");
	return require_counted(audit, "job", id);
}

static int audit_request(struct audit *audit, const struct scan *entry)
{
	autojson *request = NULL;

	(void)audit;
	return parse_object(entry, "a request", &request);
}

static int audit_setup(struct audit *audit, const struct scan *entry)
{
	return is_digest_of(&entry->key, entry->value.mv_data, entry->value.mv_size)
		       ? 0
		       : fail_damaged(audit->txn, "a setup");
}

static int audit_index_entry(struct audit *audit, const struct scan *entry)
{
	struct index_header header;
	const char *shape;

	if (entry->key.mv_size < DIGEST_BYTES + NUMBER_BYTES + INDEX_TAIL_BYTES ||
	    !record_read(&entry->value, &header, sizeof(header), &shape, 1))
		return fail_damaged(audit->txn, "the index");
	if (*shape && scan_json(audit, shape, "the index") < 0)
		return failure(audit->txn->err);
	return require(audit, TABLE_SERIES, key_of(&header.series, DIGEST_BYTES),
		       "the index lists a series that is missing");
}

static int compare_with_rank(struct audit *audit, const struct scan *entry, double score)
{
	struct key key = rank_key(entry->key.mv_data, TIER_TRIAL, score,
				  key_number_at(&entry->key, TRIAL_NUMBER_OFFSET)),
		   own = key_of(entry->key.mv_data, TRIAL_KEY_BYTES);
	int is_ranked = table_has(audit->txn, TABLE_RANKS, &key),
	    should_be = is_ranked < 0 ? is_ranked : trial_is_latest(audit->txn, &own);

	if (should_be < 0)
		return should_be;
	return disagree_unless(audit, is_ranked == should_be,
			       is_ranked ? "a replaced trial still has its rank"
					 : "a successful trial has no rank");
}

/* Trials are most of a store, and someone is waiting to use it. */
static int skim_trial(struct audit *audit, const struct scan *entry)
{
	if (scan_value(audit, &entry->value, "a trial") < 0)
		return failure(audit->txn->err);
	if (!py_is(py_member(audit->scanner.json.nodes, "config"), PY_OBJECT) ||
	    !py_is(py_member(audit->scanner.json.nodes, "status"), PY_STRING))
		return fail_damaged(audit->txn, "a trial");
	return 0;
}

static int audit_trial(struct audit *audit, const struct scan *entry)
{
	struct txn *txn = audit->txn;
	autostored_trial trial = { 0 };
	int has_series;

	if (!audit->compares)
		return skim_trial(audit, entry);
	if (trial_decode(txn, &entry->value, &trial) < 0 ||
	    (has_series = require_series(audit, entry)) < 0 ||
	    require_counted(audit, "trial", key_number_at(&entry->key, TRIAL_NUMBER_OFFSET)) < 0)
		return failure(txn->err);
	return has_series && trial.outcome.status == TRIAL_OK
		       ? compare_with_rank(audit, entry, trial.score)
		       : 0;
}

static int audit_rank(struct audit *audit, const struct scan *entry)
{
	autotext both = { 0 };
	struct rank rank;

	if (rank_decode(entry, &rank) < 0)
		return failure(audit->txn->err);
	if (rank.tier > TIER_TRIAL)
		return fail_damaged(audit->txn, "a rank");
	text_printf(&both, "{\"config\":%s,%s%s}", rank.config, rank.timing,
		    rank.properties ? rank.properties : "");
	if (scan_json(audit, both.data, "a rank") < 0)
		return failure(audit->txn->err);
	return require_series(audit, entry);
}

static int audit_playoff(struct audit *audit, const struct scan *entry)
{
	autoplayoff playoff = { 0 };

	return playoff_decode(audit->txn, &entry->value, &playoff) < 0
		       ? failure(audit->txn->err)
		       : require_series(audit, entry);
}

static int require_indexed(struct audit *audit, const struct series_info *info)
{
	struct level levels[MAX_LEVELS];
	const struct machine *machine;

	if (machine_get(audit->txn, &info->setup, &machine) < 0)
		return failure(audit->txn->err);
	for (size_t i = *info->backend ? levels_of(machine->target, levels) : 1; i-- > 0;)
		if (require(audit, TABLE_INDEX, index_key(info, *info->backend ? &levels[i] : NULL),
			    "a series is missing from the index") < 0)
			return failure(audit->txn->err);
	return 0;
}

static int audit_series(struct audit *audit, const struct scan *entry)
{
	struct error *err = audit->txn->err;
	struct series_info info;

	if (series_decode(audit->txn, &entry->key, &entry->value, &info) < 0 ||
	    (*info.backend && scan_json(audit, info.shape, "a series") < 0) ||
	    require(audit, TABLE_SETUPS, key_of(&info.setup, DIGEST_BYTES),
		    "a series' setup is missing") < 0 ||
	    require(audit, TABLE_NAMES, names_key(&info), "a series is missing from the names") <
		    0 ||
	    (info.batch != NO_BATCH && require(audit, TABLE_BATCHES, key_of_number(info.batch),
					       "a series' batch is missing") < 0))
		return failure(err);
	return audit->compares && !audit->disagreement ? require_indexed(audit, &info) : 0;
}

static int audit_batch(struct audit *audit, const struct scan *entry)
{
	struct batch batch;

	if (batch_get(audit->txn, key_number_at(&entry->key, 0), &batch) < 0 ||
	    (batch.is_live && batch.is_package && scan_json(audit, batch.details, "a batch") < 0))
		return failure(audit->txn->err);
	return require_counted(audit, "batch", batch.id);
}

static int audit_line(struct audit *audit, const struct scan *entry)
{
	return scan_value(audit, &entry->value, "a line");
}

static int audit_document(struct audit *audit, const struct scan *entry)
{
	const char *strings[2];
	char no_header;

	if (!record_read(&entry->value, &no_header, 0, strings, ARRAY_SIZE(strings)) ||
	    !is_digest_of(&entry->key, strings[0], strlen(strings[0])))
		return fail_damaged(audit->txn, "a note");
	return scan_json(audit, strings[1], "a note");
}

static int audit_journal(struct audit *audit, const struct scan *entry)
{
	enum entry_kind kind;
	struct key subject;

	if (journal_decode(entry, &kind, &subject) < 0 ||
	    require_counted(audit, "trial", key_number_at(&entry->key, 0)) < 0)
		return failure(audit->txn->err);
	return kind > ENTRY_PLAYOFF
		       ? 0
		       : require(audit, TABLE_SERIES, key_of(subject.bytes, DIGEST_BYTES),
				 "the journal names a series that is missing");
}

static int audit_outbound_job(struct audit *audit, const struct scan *entry)
{
	autojson *note = NULL;

	(void)audit;
	return parse_object(entry, "an errand", &note);
}

static int audit_verdict(struct audit *audit, const struct scan *entry)
{
	uint64_t batch = verdict_batch(entry);
	autojson *verdict = NULL;
	struct key key;

	if (parse_object(entry, "a verdict", &verdict) < 0 ||
	    verdict_key(verdict, &key, audit->txn->err) < 0 ||
	    entry->key.mv_size != key.length + NUMBER_BYTES || !key_starts_with(&entry->key, &key))
		return fail_damaged(audit->txn, "a verdict");
	return batch == NO_BATCH ? 0
				 : require(audit, TABLE_BATCHES, key_of_number(batch),
					   "a verdict's batch is missing");
}

static const struct rule {
	int (*audit)(struct audit *audit, const struct scan *entry); /* may be NULL */
	const char *what;
	size_t key_size, value_size; /* 0 for any */
} rules[TABLE_COUNT] = {
	[TABLE_META] = { NULL, "a counter", 0, NUMBER_BYTES },
	[TABLE_TASKS] = { .audit = audit_task },
	[TABLE_JOBS] = { audit_job, "a job", NUMBER_BYTES, 0 },
	[TABLE_QUEUE] = { audit_request, "a request", NUMBER_BYTES, 0 },
	[TABLE_JOB_TRIALS] = { NULL, "a job's list of trials", 2 * NUMBER_BYTES, TRIAL_KEY_BYTES },
	[TABLE_SETUPS] = { .audit = audit_setup },
	[TABLE_INDEX] = { .audit = audit_index_entry },
	[TABLE_TRIALS] = { audit_trial, "a trial", TRIAL_KEY_BYTES, 0 },
	[TABLE_RANKS] = { .audit = audit_rank },
	[TABLE_PLAYOFFS] = { audit_playoff, "a play-off", DIGEST_BYTES + NUMBER_BYTES, 0 },
	[TABLE_SERIES] = { .audit = audit_series },
	[TABLE_NAMES] = { NULL, "a name", NUMBER_BYTES + DIGEST_BYTES, 0 },
	[TABLE_BATCHES] = { audit_batch, "a batch", NUMBER_BYTES, 0 },
	[TABLE_SEEN] = { require_series, "a line's mark", 2 * DIGEST_BYTES, 0 },
	[TABLE_LINES] = { audit_line, "a line", 2 * NUMBER_BYTES, 0 },
	[TABLE_MISSES] = { .audit = audit_document },
	[TABLE_SOURCES] = { .audit = audit_document },
	[TABLE_PRUNED] = { NULL, "a pruned trial", TRIAL_NUMBER_OFFSET, RANK_KEY_BYTES },
	[TABLE_JOURNAL] = { .audit = audit_journal },
	[TABLE_ERRANDS] = { audit_outbound_job, "an errand", DIGEST_BYTES, 0 },
	[TABLE_ERRAND_TRIALS] = { NULL, "an errand's trial", DIGEST_BYTES + TRIAL_NUMBER_OFFSET,
				  0 },
	[TABLE_VERDICTS] = { .audit = audit_verdict },
};

enum part {
	IN_KEY,
	IN_VALUE,
};

/* The part of an entry, whose size its rule fixes, that must be a key in another table. */
static const struct reference {
	enum table table;
	enum part part;
	size_t offset, size;
	const char *otherwise;
} references[TABLE_COUNT] = {
	[TABLE_QUEUE] = { TABLE_JOBS, IN_KEY, 0, NUMBER_BYTES, "a request belongs to no job" },
	[TABLE_JOB_TRIALS] = { TABLE_TRIALS, IN_VALUE, 0, TRIAL_KEY_BYTES,
			       "a job lists a trial that is missing" },
	[TABLE_NAMES] = { TABLE_SERIES, IN_KEY, NUMBER_BYTES, DIGEST_BYTES,
			  "a name is of a series that is missing" },
	[TABLE_LINES] = { TABLE_BATCHES, IN_KEY, 0, NUMBER_BYTES, "a line belongs to no batch" },
	[TABLE_PRUNED] = { TABLE_RANKS, IN_VALUE, 0, RANK_KEY_BYTES,
			   "a pruned trial has lost its rank" },
	[TABLE_ERRAND_TRIALS] = { TABLE_ERRANDS, IN_KEY, 0, DIGEST_BYTES,
				  "a trial is counted for no errand" },
};

int audit_entry(struct audit *audit, enum table table, const struct scan *entry)
{
	const struct reference *to = &references[table];
	const char *part = to->part == IN_KEY ? entry->key.mv_data : entry->value.mv_data;
	const struct rule *rule = &rules[table];

	if ((rule->key_size && entry->key.mv_size != rule->key_size) ||
	    (rule->value_size && entry->value.mv_size != rule->value_size))
		return fail_damaged(audit->txn, rule->what);
	if (rule->audit && rule->audit(audit, entry) < 0)
		return failure(audit->txn->err);
	return to->size ? require(audit, to->table, key_of(part + to->offset, to->size),
				  to->otherwise)
			: 0;
}
