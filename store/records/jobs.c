#include "store/records/jobs.h"

#include <fcntl.h>
#include <inttypes.h>

#include "store/records/index.h"
#include "store/records/tuned_range.h"

int jobs_add(struct txn *txn, struct job *job, const json_t *request)
{
	struct key key;

	if (counter_next(txn, "job", &job->id) < 0 || jobs_save(txn, job) < 0)
		return failure(txn->err);
	key = key_of_number(job->id);
	return table_put_json(txn, TABLE_QUEUE, &key, request);
}

static int find(struct txn *txn, enum table table, uint64_t id, MDB_val *out)
{
	struct key key = key_of_number(id);
	int found = table_get(txn, table, &key, out);

	return found == 0 ? fail(txn->err, ERR_NOT_FOUND, "there is no job %" PRIu64, id) : found;
}

int jobs_parse(struct txn *txn, const void *bytes, size_t count, struct job *job)
{
	autojson *json = NULL;

	if (record_parse_json(txn, bytes, count, &json) < 0)
		return failure(txn->err);
	return job_from_json(json, job, txn->err) < 0 ? fail_damaged(txn, "a job") : 0;
}

int jobs_load(struct txn *txn, uint64_t id, struct job *job)
{
	MDB_val value;

	return find(txn, TABLE_JOBS, id, &value) < 0
		       ? failure(txn->err)
		       : jobs_parse(txn, value.mv_data, value.mv_size, job);
}

int jobs_read(struct store *store, uint64_t id, struct job *job, struct error *err)
{
	autotxn txn = { 0 };

	return store_read(store, &txn, err) < 0 ? failure(err) : jobs_load(&txn, id, job);
}

int jobs_save(struct txn *txn, const struct job *job)
{
	struct key key = key_of_number(job->id);
	autojson *json = job_to_json(job);

	if (table_put_json(txn, TABLE_JOBS, &key, json) < 0)
		return failure(txn->err);
	return job_is_finished(job) ? table_delete(txn, TABLE_QUEUE, &key) : 0;
}

int jobs_save_as(struct txn *txn, struct job *job, enum job_state state)
{
	return job_set_state(job, state, txn->err) < 0 ? failure(txn->err) : jobs_save(txn, job);
}

int jobs_get_request(struct txn *txn, uint64_t id, json_t **request)
{
	MDB_val value;

	if (find(txn, TABLE_QUEUE, id, &value) < 0)
		return failure(txn->err);
	return record_parse_json(txn, value.mv_data, value.mv_size, request);
}

int jobs_next_queued(struct txn *txn, uint64_t *id)
{
	struct key after = key_of_number(*id + 1);
	autoscan scan = scan_of(txn, TABLE_QUEUE, NULL);
	int found = scan_seek(&scan, &after);

	if (found > 0)
		*id = key_number_at(&scan.key, 0);
	return found;
}

int jobs_each_recent(struct txn *txn, size_t limit, int (*visit)(struct job *job, void *context),
		     void *context)
{
	struct key key = key_of_number(UINT64_MAX);
	autoscan scan = scan_of(txn, TABLE_JOBS, NULL);
	autojob job = { 0 };
	uint64_t last;
	int more = scan_seek_before(&scan, &key);

	if (more <= 0)
		return more;
	last = key_number_at(&scan.key, 0);
	key = key_of_number(last - MIN(last, limit) + 1);
	for (more = scan_seek(&scan, &key); more > 0; more = scan_next(&scan))
		if (jobs_parse(txn, scan.value.mv_data, scan.value.mv_size, &job) < 0 ||
		    visit(&job, context) < 0)
			return failure(txn->err);
	return more;
}

/* Only the trials of a range differ in their shapes. */
static int add_shape(struct txn *txn, const struct key *key, json_t *trial)
{
	const struct machine *machine;
	struct series_info info;
	struct digest id;
	int found;

	memcpy(&id, key->bytes, sizeof(id));
	found = series_find(txn, &id, &info);
	if (found <= 0 || machine_get(txn, &info.setup, &machine) < 0)
		return found == 0 ? 0 : failure(txn->err);
	if (after_prefix(machine->setup.method, RANGE_METHOD_PREFIX))
		json_object_set_new(trial, "shape", json_loads(info.shape, 0, NULL));
	return 0;
}

int jobs_list_trials(struct txn *txn, uint64_t id, uint64_t skipped, json_t *list)
{
	struct key key = key_of_number(id);
	autoscan scan = scan_of(txn, TABLE_JOB_TRIALS, &key);
	int more;

	key_add_number(&key, skipped);
	for (more = scan_seek(&scan, &key); more > 0; more = scan_next(&scan)) {
		json_t *json = NULL;
		MDB_val trial;
		int found;

		if (scan.value.mv_size > sizeof(key.bytes))
			return fail_damaged(txn, "a job's list of trials");
		key = key_of(scan.value.mv_data, scan.value.mv_size);
		found = table_get(txn, TABLE_TRIALS, &key, &trial);
		if (found < 0 ||
		    (found && record_parse_json(txn, trial.mv_data, trial.mv_size, &json) < 0))
			return failure(txn->err);
		if (found &&
		    (json_array_append_new(list, json) < 0 || add_shape(txn, &key, json) < 0))
			return failure(txn->err);
	}
	return more;
}

static struct flock job_byte(uint64_t id, short type)
{
	return (struct flock){
		.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)id, .l_len = 1
	};
}

bool jobs_claim(struct store *store, uint64_t id)
{
	struct flock lock = job_byte(id, F_WRLCK);

	return fcntl(store->claims_fd, F_OFD_SETLK, &lock) == 0;
}

void jobs_release(struct store *store, uint64_t id)
{
	struct flock lock = job_byte(id, F_UNLCK);

	fcntl(store->claims_fd, F_OFD_SETLK, &lock);
}

bool jobs_is_claimed(struct store *store, uint64_t id)
{
	struct flock lock = job_byte(id, F_WRLCK);

	return fcntl(store->probe_fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}
