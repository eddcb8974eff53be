#include "store/records/outbound_jobs.h"

#include <time.h>

#include "store/db/table.h"
#include "store/records/jobs.h"
#include "store/records/trials.h"

int outbound_key(const char *id, struct key *out, struct error *err)
{
	struct digest digest;

	if (digest_parse("errand", id, &digest, err) < 0)
		return failure(err);
	if (!streq(id, digest_hex(&digest).string))
		return fail_input(err, "\"errand\" must be in lower case");
	*out = key_of(&digest, sizeof(digest));
	return 0;
}

int outbound_check_id(const char *id, struct error *err)
{
	struct key key;

	return outbound_key(id, &key, err);
}

void outbound_note_free(struct outbound_note *note)
{
	json_decref(note->json);
}

struct outbound_note outbound_note_from_json(json_t *json)
{
	struct outbound_note note = {
		.time = json_get_integer(json, "time"),
		.job = (uint64_t)json_get_integer(json, "job"),
		.tried = json_get_integer(json, "tried"),
		.failed = json_get_integer(json, "failed"),
		.is_withdrawn = json_get_bool(json, "is_withdrawn"),
		.is_over = json_get_bool(json, "is_over"),
		.attempt = json_get_integer(json, "attempt"),
		.state = JOB_QUEUED,
		.member = json_get_string(json, "member"),
		.host = json_get_string(json, "host"),
		.lost = json_object_get(json, "lost"),
		.elapsed = json_get_number(json, "elapsed"),
		.ending = json_object_get(json, "ending"),
		.json = json_incref(json),
	};

	if (note.attempt > 0)
		job_state_parse(json_get_string(json, "state"), &note.state, &(struct error){ 0 });
	return note;
}

static json_t *note_to_json(const struct outbound_note *note)
{
	json_t *json = json_pack("{s:I, s:o*, s:o*, s:o*}", "time", (json_int_t)time(NULL), "job",
				 note->job ? json_integer((json_int_t)note->job) : NULL,
				 "is_withdrawn", note->is_withdrawn ? json_true() : NULL, "is_over",
				 note->is_over ? json_true() : NULL);

	if (note->tried > 0)
		json_object_update_new(json,
				       json_pack("{s:I, s:I}", "tried", (json_int_t)note->tried,
						 "failed", (json_int_t)note->failed));
	if (note->attempt > 0)
		json_object_update_new(json,
				       json_pack("{s:I, s:s, s:O*, s:s, s:s, s:f, s:O*}", "attempt",
						 (json_int_t)note->attempt, "state",
						 job_state_name(note->state), "lost", note->lost,
						 "member", note->member, "host", note->host,
						 "elapsed", note->elapsed, "ending", note->ending));
	return json;
}

int outbound_load(struct txn *txn, const char *id, struct outbound_note *out)
{
	autojson *json = NULL;
	struct key key;
	MDB_val value;
	int found = outbound_key(id, &key, txn->err);

	if (found < 0 || (found = table_get(txn, TABLE_ERRANDS, &key, &value)) < 0 ||
	    (found && record_parse_json(txn, value.mv_data, value.mv_size, &json) < 0))
		return failure(txn->err);
	*out = outbound_note_from_json(json);
	return 0;
}

int outbound_save(struct txn *txn, const char *id, const struct outbound_note *note)
{
	autojson *json = note_to_json(note);
	struct key key;

	if (outbound_key(id, &key, txn->err) < 0 ||
	    (note->is_over && table_delete_all(txn, TABLE_ERRAND_TRIALS, &key) < 0))
		return failure(txn->err);
	return table_put_json(txn, TABLE_ERRANDS, &key, json);
}

int outbound_mark_withdrawn(struct txn *txn, const char *id, bool is_over)
{
	autonote note = { 0 };

	if (outbound_load(txn, id, &note) < 0)
		return failure(txn->err);
	note.is_withdrawn = true;
	note.is_over |= is_over;
	return outbound_save(txn, id, &note);
}

/* Hosts that overlap may try more than the job allows between them. */
static int list_trial(struct txn *txn, uint64_t id, const struct key *trial, bool has_failed)
{
	struct key key = key_of_number(id);
	autojob job = { 0 };
	int is_queued = table_has(txn, TABLE_QUEUE, &key);

	if (is_queued <= 0)
		return is_queued;
	if (jobs_load(txn, id, &job) < 0)
		return failure(txn->err);
	if (job.limits.trials > 0 && job.tried >= job.limits.trials)
		return 0;
	key_add_number(&key, (uint64_t)job.tried);
	if (table_put(txn, TABLE_JOB_TRIALS, &key, trial->bytes, trial->length) < 0)
		return failure(txn->err);
	job.tried++;
	job.failed += has_failed;
	return jobs_save(txn, &job);
}

static int mark_key(const char *id, const struct key *config, struct key *out, struct error *err)
{
	if (outbound_key(id, out, err) < 0)
		return failure(err);
	key_add(out, config->bytes, TRIAL_NUMBER_OFFSET);
	return 0;
}

int outbound_has_counted(struct txn *txn, const char *id, const struct key *config)
{
	struct key mark;

	return mark_key(id, config, &mark, txn->err) < 0
		       ? failure(txn->err)
		       : table_has(txn, TABLE_ERRAND_TRIALS, &mark);
}

int outbound_count_trial(struct txn *txn, const char *id, const struct key *trial, bool has_failed)
{
	autonote note = { 0 };
	struct key mark;
	int is_counted;

	if (mark_key(id, trial, &mark, txn->err) < 0 || outbound_load(txn, id, &note) < 0)
		return failure(txn->err);
	is_counted = note.is_over ? 1 : table_has(txn, TABLE_ERRAND_TRIALS, &mark);
	if (is_counted != 0)
		return MIN(is_counted, 0);
	note.tried++;
	note.failed += has_failed;
	if (table_put(txn, TABLE_ERRAND_TRIALS, &mark, "", 0) < 0 ||
	    outbound_save(txn, id, &note) < 0)
		return failure(txn->err);
	return list_trial(txn, note.job, trial, has_failed);
}
