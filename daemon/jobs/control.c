#include "daemon/jobs/control.h"

#include <inttypes.h>

#include "daemon/engine/job_changes.h"
#include "daemon/jobs/scheduler.h"
#include "store/records/jobs.h"
#include "store/replication/sharing.h"

void job_correct_state(struct engine *engine, struct job *job)
{
	if (job->state == JOB_RUNNING && !job_is_outbound(job) &&
	    (!jobs_is_claimed(engine->store, job->id) ||
	     scheduler_keeps_waiting(engine->scheduler, job->id)))
		job_set_state(job, JOB_QUEUED, &(struct error){ 0 });
}

int job_read_with_trials(struct engine *engine, uint64_t id, uint64_t skipped, struct job *job,
			 struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(engine->store, &txn, err) < 0 || jobs_load(&txn, id, job) < 0)
		return failure(err);
	job->trials = job_hold(job, json_array());
	job_correct_state(engine, job);
	return jobs_list_trials(&txn, id, skipped, job->trials);
}

int job_check_owner(const struct job *job, const struct caller *caller, struct error *err)
{
	if (caller->is_admin || job->owner == caller->uid)
		return 0;
	return fail(err, ERR_FORBIDDEN, "job %" PRIu64 " is another user's", job->id);
}

struct cancellation {
	struct engine *engine;
	uint64_t id;
	const struct caller *caller;
};

/* A withdrawal goes through the journal, so it works from an engine that is no member too. */
static int cancel(struct txn *txn, void *context)
{
	const struct cancellation *cancellation = context;
	autojob job = { 0 };

	if (jobs_load(txn, cancellation->id, &job) < 0 ||
	    job_check_owner(&job, cancellation->caller, txn->err) < 0)
		return failure(txn->err);
	if (job_is_finished(&job))
		return 0;
	if (job_is_outbound(&job) && !job.cancel_requested &&
	    sharing_add_withdrawal(txn, job.fleet.id) < 0)
		return failure(txn->err);
	job.cancel_requested = true;
	job_correct_state(cancellation->engine, &job);
	return jobs_save_as(txn, &job, job.state == JOB_RUNNING ? JOB_RUNNING : JOB_CANCELLED);
}

int job_request_cancel(struct engine *engine, uint64_t id, const struct caller *caller,
		       struct job *job, struct error *err)
{
	if (store_write(engine->store, cancel, &(struct cancellation){ engine, id, caller }, err) <
		    0 ||
	    scheduler_stop_cancelled(engine->scheduler, err) < 0 ||
	    job_read_with_trials(engine, id, 0, job, err) < 0)
		return failure(err);
	if (job_is_finished(job))
		scheduler_forget(engine->scheduler, id);
	job_changes_announce(engine->job_changes);
	return 0;
}
