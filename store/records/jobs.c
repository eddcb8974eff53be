#include "store/records/jobs.h"

#include <fcntl.h>
#include <inttypes.h>

#include "store/db/table.h"

int jobs_add(struct txn *txn, json_t *status, const json_t *request, uint64_t *id)
{
	struct key key;

	if (counter_next(txn, "job", id) < 0 ||
	    json_put(status, "id", json_integer((json_int_t)*id), txn->err) < 0)
		return failure(txn->err);
	key = key_of_number(*id);
	if (table_put_json(txn, TABLE_JOBS, &key, status) < 0)
		return failure(txn->err);
	return table_put_json(txn, TABLE_QUEUE, &key, request);
}

static int get(struct txn *txn, enum table table, uint64_t id, json_t **out)
{
	struct key key = key_of_number(id);
	MDB_val value;
	int found = table_get(txn, table, &key, &value);

	if (found < 0)
		return found;
	if (!found)
		return fail(txn->err, ERR_NOT_FOUND, "there is no job %" PRIu64, id);
	return record_parse_json(txn, value.mv_data, value.mv_size, out);
}

int jobs_get(struct txn *txn, uint64_t id, json_t **status)
{
	return get(txn, TABLE_JOBS, id, status);
}

int jobs_load(struct txn *txn, uint64_t id, struct job *job)
{
	autojson *json = NULL;

	if (get(txn, TABLE_JOBS, id, &json) < 0)
		return failure(txn->err);
	return job_from_json(json, job, txn->err) < 0 ? fail_damaged(txn, "a job") : 0;
}

int jobs_get_request(struct txn *txn, uint64_t id, json_t **request)
{
	return get(txn, TABLE_QUEUE, id, request);
}

int jobs_update(struct txn *txn, uint64_t id, json_t *changes)
{
	struct key key = key_of_number(id);
	autojson *status = NULL;

	if (jobs_get(txn, id, &status) < 0)
		return failure(txn->err);
	if (json_object_update(status, changes) < 0)
		return fail_memory(txn->err);
	return table_put_json(txn, TABLE_JOBS, &key, status);
}

int jobs_dequeue(struct txn *txn, uint64_t id)
{
	struct key key = key_of_number(id);

	return table_delete(txn, TABLE_QUEUE, &key);
}

int jobs_next_queued(struct txn *txn, uint64_t *id)
{
	struct key after = key_of_number(*id + 1);
	autoscan scan = { 0 };
	int found;

	if (scan_start(&scan, txn, TABLE_QUEUE, NULL) < 0)
		return failure(txn->err);
	found = scan_seek(&scan, &after);
	if (found > 0)
		*id = key_number_at(&scan.key, 0);
	return found;
}

static int append_json(struct txn *txn, const MDB_val *value, json_t *list)
{
	json_t *json;

	if (record_parse_json(txn, value->mv_data, value->mv_size, &json) < 0)
		return failure(txn->err);
	return json_push(list, json, txn->err);
}

int jobs_list(struct txn *txn, size_t limit, json_t *list)
{
	struct key key = key_of_number(UINT64_MAX);
	autoscan scan = { 0 };
	uint64_t last;
	int more;

	if (scan_start(&scan, txn, TABLE_JOBS, NULL) < 0)
		return failure(txn->err);
	more = scan_seek_before(&scan, &key);
	if (more <= 0)
		return more;
	last = key_number_at(&scan.key, 0);
	key = key_of_number(last - MIN(last, limit) + 1);
	for (more = scan_seek(&scan, &key); more > 0; more = scan_next(&scan))
		if (append_json(txn, &scan.value, list) < 0)
			return failure(txn->err);
	return more;
}

int jobs_list_trials(struct txn *txn, uint64_t id, uint64_t skipped, json_t *list)
{
	struct key key = key_of_number(id);
	autoscan scan = { 0 };
	int more;

	if (scan_start(&scan, txn, TABLE_JOB_TRIALS, &key) < 0)
		return failure(txn->err);
	key_add_number(&key, skipped);
	for (more = scan_seek(&scan, &key); more > 0; more = scan_next(&scan)) {
		MDB_val trial;
		int found;

		if (scan.value.mv_size > sizeof(key.bytes))
			return fail_damaged(txn, "a job's list of trials");
		key = key_of(scan.value.mv_data, scan.value.mv_size);
		found = table_get(txn, TABLE_TRIALS, &key, &trial);
		if (found < 0 || (found && append_json(txn, &trial, list) < 0))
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
