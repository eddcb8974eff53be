#include "daemon/jobs/submission.h"

#include <pthread.h>

#include "daemon/fleet/fleet.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/spec.h"
#include "formats/recordings/task.h"
#include "store/records/jobs.h"
#include "store/records/tasks.h"
#include "store/replication/outbound_jobs.h"

json_t *submission_status(uint32_t owner, json_t *details)
{
	autojson *status =
		json_pack("{s:i, s:s, s:I, s:I, s:f, s:i, s:i, s:n}", "id", 0, "state", "queued",
			  "owner", (json_int_t)owner, "created", (json_int_t)time(NULL), "elapsed",
			  0.0, "tried", 0, "failed", 0, "best");

	return json_object_update_new(status, details) < 0 ? NULL : STEAL(status);
}

static int check_name(struct txn *txn, const struct submission *submission)
{
	const struct task *task = submission->task;
	int hides_recordings = task && !json_object_get(submission->request, RECORDING_FIELD)
				       ? task_check_name_is_free(txn, task)
				       : 0;

	if (hides_recordings <= 0)
		return hides_recordings;
	return json_put(
		submission->status, "warning",
		json_sprintf(
			"the recordings called %s have other parameters or dimensions; they guide "
			"the search, but for `get` to serve them, import them under another --name",
			task->name),
		txn->err);
}

/* The claim comes before the commit, or a service on the same store could take the job. */
static int enqueue(struct txn *txn, void *context)
{
	struct submission *submission = context;

	if (submission->id)
		jobs_release(txn->store, submission->id);
	if (check_name(txn, submission) < 0 ||
	    (submission->task && tasks_put(txn, submission->task, submission->owner, false) < 0) ||
	    jobs_add(txn, submission->status, submission->request, &submission->id) < 0)
		return failure(txn->err);
	if (job_is_sent(submission->status) &&
	    errand_update(txn, job_errand(submission->status),
			  json_pack("{s:I}", "job", (json_int_t)submission->id)) < 0)
		return failure(txn->err);
	return jobs_claim(txn->store, submission->id)
		       ? 0
		       : fail_errno(txn->err, "cannot claim the job");
}

/* One at a time, so that two cannot both take the queue's last place. */
int submission_queue(struct engine *engine, struct submission *submission, struct error *err)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	int status;

	pthread_mutex_lock(&mutex);
	/* A guest is taken only for a device that is idle. */
	status = job_is_guest(submission->status)
			 ? 0
			 : scheduler_check_room(engine->scheduler, submission->owner, err);
	if (status == 0)
		status = store_write(engine->store, enqueue, submission, err);
	if (status == 0)
		status = scheduler_add(engine->scheduler, submission->id,
				       json_get_bool(submission->request, "detach"), err);
	else if (submission->id)
		jobs_release(engine->store, submission->id);
	pthread_mutex_unlock(&mutex);
	if (job_is_sent(submission->status))
		scheduler_announce(engine->scheduler);
	return status;
}
