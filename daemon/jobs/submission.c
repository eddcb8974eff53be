#include "daemon/jobs/submission.h"

#include <pthread.h>

#include "daemon/engine/job_changes.h"
#include "daemon/jobs/kinds/table.h"
#include "daemon/jobs/scheduler.h"
#include "store/records/jobs.h"
#include "store/records/recorded_tasks.h"
#include "store/records/tasks.h"

/* A task that was found by name may be another user's, whose sources the caller must not see. */
static int check_task_owner(struct submission *submission, struct error *err)
{
	struct job_spec *spec = &submission->plan.spec;
	const struct shared_task *shared = submission->plan.resolved.shared;
	struct job *job = &submission->job;
	int is_private = 0;

	if (spec->words.task_name)
		is_private = catalog_is_private(submission->engine->catalog, shared,
						caller_as_viewer(&submission->caller),
						&job->task_owner, err);
	if (is_private < 0)
		return is_private;
	job->has_task_owner = is_private;
	if (is_private) {
		/* A compiler or a header of the caller's choice would get to read the sources. */
		spec->compiler = NULL;
		spec->environment = NULL;
	} else if (job->is_search && !shared->built_in) {
		submission->task = shared->task;
	}
	return 0;
}

/* Which of the kinds called @named->name it is depends on its task. */
static int check_workload(struct submission *submission, const struct job_kind *named,
			  struct error *err)
{
	struct job_plan *plan = &submission->plan;
	const struct job_kind *kind;

	plan->is_search = named->is_search;
	plan->may_leave = submission->engine->fleet_hooks && !submission->must_stay;
	if (job_plan_make(submission->engine, submission->request, plan, err) < 0)
		return failure(err);
	kind = job_kind_find(named->name, plan->method);
	if (!kind)
		return job_plan_refuse_external(plan, err);
	if (kind->admit(submission, err) < 0)
		return failure(err);
	job_plan_describe(plan, &submission->job);
	return check_task_owner(submission, err);
}

int submission_check(struct submission *submission, struct error *err)
{
	const struct job_kind *kind;

	if (job_kind_of_request(submission->request, &kind, err) < 0)
		return failure(err);
	submission->job = job_new(submission->caller.uid);
	submission->job.kind = kind->name;
	return kind->methods ? check_workload(submission, kind, err) : kind->admit(submission, err);
}

/* A replay's task is a recording's own, so it hides none. */
static int store_task(struct txn *txn, struct submission *submission)
{
	const struct task *task = submission->task;
	struct job *job = &submission->job;
	int hides_recordings =
		job->method == METHOD_RECORDED ? 0 : task_check_name_is_free(txn, task);
	autofree char *warning = format_string(
		"the recordings called %s have other parameters or dimensions; they guide the "
		"search, but for `get` to serve them, import them under another --name",
		task->name);

	if (hides_recordings < 0)
		return hides_recordings;
	if (hides_recordings)
		job->warning = job_hold_string(job, warning);
	return tasks_put(txn, task, job->owner, false);
}

/* The claim comes before the commit, or a service on the same store could take the job. */
static int enqueue(struct txn *txn, void *context)
{
	struct submission *submission = context;
	const struct engine *engine = submission->engine;
	struct job *job = &submission->job;
	autojson *request = job->task ? job_plan_to_request(&submission->plan)
				      : json_incref(submission->request);

	if (job->id)
		jobs_release(txn->store, job->id);
	if ((submission->task && store_task(txn, submission) < 0) ||
	    jobs_add(txn, job, request) < 0 ||
	    (job_is_outbound(job) &&
	     engine->fleet_hooks->on_outbound(engine->fleet, txn, job, request) < 0))
		return failure(txn->err);
	return jobs_claim(txn->store, job->id) ? 0 : fail_errno(txn->err, "cannot claim the job");
}

/* One at a time, so that two cannot both pass the check for the last free slot. */
int submission_queue(struct submission *submission, struct error *err)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	struct engine *engine = submission->engine;
	const struct job *job = &submission->job;
	int status;

	pthread_mutex_lock(&mutex);
	/* An inbound job is taken only for a device that is idle. */
	status = job_is_inbound(job) ? 0 : scheduler_check_room(engine->scheduler, job->owner, err);
	if (status == 0)
		status = store_write(engine->store, enqueue, submission, err);
	if (status == 0)
		scheduler_add(engine->scheduler, job, json_get_bool(submission->request, "detach"));
	else if (job->id)
		jobs_release(engine->store, job->id);
	pthread_mutex_unlock(&mutex);
	if (job_is_outbound(job))
		job_changes_announce(engine->job_changes);
	return status;
}

void submission_free(struct submission *submission)
{
	job_free(&submission->job);
	job_plan_free(&submission->plan);
}
