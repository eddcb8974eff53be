#include "store/replication/outbound_jobs.h"

#include <time.h>

#include "store/records/jobs.h"
#include "store/records/record.h"

int errand_key(const char *name, struct key *out, struct error *err)
{
	struct digest digest;

	if (digest_parse("errand", name, &digest, err) < 0)
		return failure(err);
	if (!streq(name, digest_hex(&digest).string))
		return fail_input(err, "\"errand\" must be in lower case");
	*out = key_of(&digest, sizeof(digest));
	return 0;
}

int errand_check_name(const char *name, struct error *err)
{
	struct key key;

	return errand_key(name, &key, err);
}

int errand_get(struct txn *txn, const char *name, json_t **note)
{
	struct key key;
	MDB_val value;
	int found = errand_key(name, &key, txn->err);

	if (found < 0 || (found = table_get(txn, TABLE_ERRANDS, &key, &value)) < 0)
		return found;
	return found ? record_parse_json(txn, value.mv_data, value.mv_size, note)
		     : json_give(note, json_object(), txn->err);
}

int errand_update(struct txn *txn, const char *name, json_t *changes)
{
	autojson *owned = changes;
	autojson *note = NULL;
	struct key key;

	if (errand_key(name, &key, txn->err) < 0 || errand_get(txn, name, &note) < 0 ||
	    json_put(note, "time", json_integer(time(NULL)), txn->err) < 0 ||
	    (json_get_bool(owned, "is_over") &&
	     table_delete_all(txn, TABLE_ERRAND_TRIALS, &key) < 0))
		return failure(txn->err);
	return json_object_update(note, owned) < 0 ? fail_memory(txn->err)
						   : table_put_json(txn, TABLE_ERRANDS, &key, note);
}

static json_t *one_more(const json_t *counts, bool has_failed)
{
	return json_pack("{s:I, s:I}", "tried", (json_int_t)json_get_integer(counts, "tried") + 1,
			 "failed", (json_int_t)json_get_integer(counts, "failed") + has_failed);
}

/* Hosts that overlap may try more than the job allows between them. */
static int list_trial(struct txn *txn, uint64_t job, const struct key *trial, bool has_failed)
{
	struct key key = key_of_number(job);
	autojson *changes = NULL;
	autojson *status = NULL;
	int is_queued = table_has(txn, TABLE_QUEUE, &key);
	int64_t limit, tried;

	if (is_queued <= 0)
		return is_queued;
	if (jobs_get(txn, job, &status) < 0)
		return failure(txn->err);
	limit = json_get_integer(json_object_get(status, "limits"), "trials");
	tried = json_get_integer(status, "tried");
	if (limit > 0 && tried >= limit)
		return 0;
	key_add_number(&key, (uint64_t)tried);
	changes = one_more(status, has_failed);
	if (table_put(txn, TABLE_JOB_TRIALS, &key, trial->bytes, trial->length) < 0)
		return failure(txn->err);
	return jobs_update(txn, job, changes);
}

static int mark_key(const char *name, const struct key *config, struct key *out, struct error *err)
{
	if (errand_key(name, out, err) < 0)
		return failure(err);
	key_add(out, config->bytes, TRIAL_NUMBER_OFFSET);
	return 0;
}

int errand_has_counted(struct txn *txn, const char *name, const struct key *config)
{
	struct key mark;

	return mark_key(name, config, &mark, txn->err) < 0
		       ? failure(txn->err)
		       : table_has(txn, TABLE_ERRAND_TRIALS, &mark);
}

int errand_count_trial(struct txn *txn, const char *name, const struct key *trial, bool has_failed)
{
	autojson *note = NULL;
	struct key mark;
	int is_counted;

	if (mark_key(name, trial, &mark, txn->err) < 0 || errand_get(txn, name, &note) < 0)
		return failure(txn->err);
	is_counted =
		json_get_bool(note, "is_over") ? 1 : table_has(txn, TABLE_ERRAND_TRIALS, &mark);
	if (is_counted != 0)
		return MIN(is_counted, 0);
	if (table_put(txn, TABLE_ERRAND_TRIALS, &mark, "", 0) < 0 ||
	    errand_update(txn, name, one_more(note, has_failed)) < 0)
		return failure(txn->err);
	return list_trial(txn, (uint64_t)json_get_integer(note, "job"), trial, has_failed);
}
