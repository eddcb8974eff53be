/* The routes under /v1/jobs. */
#include <math.h>

#include "daemon/api/handlers.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/control.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/submission.h"
#include "store/records/jobs.h"

#define DEFAULT_LISTED_JOBS 1000
#define MAX_LISTED_JOBS 100000
#define SHORT_WAIT_SECONDS 1
#define LONGEST_WAIT_SECONDS 60
/* Another engine's progress is only seen by looking again. */
#define LOOK_AGAIN_SECONDS 0.1

static json_t *status_for(const struct request *request, const struct job *job)
{
	return privacy_job_to_json(job, caller_as_viewer(&request->caller));
}

int api_queue_job(struct request *request, struct submission *submission, struct error *err)
{
	struct job *job = &submission->job;

	if (submission_queue(submission, err) < 0)
		return failure(err);
	job->trials = job_hold(job, json_array());
	request->status = 201;
	return request_reply(request, status_for(request, job), err);
}

int api_submit_job(struct request *request, struct error *err)
{
	autojson *body = NULL;
	autosubmission submission = { .engine = request->engine, .caller = request->caller };

	if (request_body_json(request, &body, err) < 0)
		return failure(err);
	if (json_object_get(body, RECORDING_FIELD))
		return fail_input(err, "a recording goes to /v1/replays");
	submission.request = body;
	if (submission_check(&submission, err) < 0)
		return failure(err);
	return api_queue_job(request, &submission, err);
}

static int read_count(const struct request *request, const char *name, int64_t *out,
		      struct error *err)
{
	const char *text = request_parameter(request, name);

	if (text && (!parse_integer(text, out) || *out < 0))
		return fail_input(err, "%s must be a whole number, not '%s'", name, text);
	return 0;
}

static int read_id(const struct request *request, uint64_t *out, struct error *err)
{
	int64_t id;

	if (!parse_integer(request->rest, &id) || id < 1)
		return fail(err, ERR_NOT_FOUND, "there is no job '%s'; jobs have numbers",
			    request->rest);
	*out = (uint64_t)id;
	return 0;
}

struct listing {
	const struct request *request;
	json_t *jobs;
};

static int list_job(struct job *job, void *context)
{
	const struct listing *listing = context;

	job_correct_state(listing->request->engine, job);
	json_array_append_new(listing->jobs, status_for(listing->request, job));
	return 0;
}

int api_list_jobs(struct request *request, struct error *err)
{
	int64_t limit = DEFAULT_LISTED_JOBS;
	autojson *jobs = json_array();
	autotxn txn = { 0 };

	if (read_count(request, "limit", &limit, err) < 0 ||
	    (limit > DEFAULT_LISTED_JOBS && request_take_turn(request, QUOTA_ANALYSIS, err) < 0) ||
	    store_read(request->engine->store, &txn, err) < 0 ||
	    jobs_each_recent(&txn, (size_t)MIN(limit, MAX_LISTED_JOBS), list_job,
			     &(struct listing){ request, jobs }) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:O}", "jobs", jobs), err);
}

int api_get_job(struct request *request, struct error *err)
{
	struct scheduler *scheduler = request->engine->scheduler;
	struct job_changes *changes = request->engine->job_changes;
	const char *wait = request_parameter(request, "wait");
	double seconds = 0, deadline;
	int64_t after = 0;
	uint64_t id;

	if (read_id(request, &id, err) < 0 || read_count(request, "after", &after, err) < 0)
		return failure(err);
	if (wait && !streq(wait, "0") && duration_parse(wait, &seconds, err) < 0)
		return fail_at(err, "wait");
	if (seconds > SHORT_WAIT_SECONDS && request_take_turn(request, QUOTA_WAIT, err) < 0)
		return failure(err);
	/* Whoever follows a job whose engine has died would otherwise wait for good. */
	if (wait && request->engine->is_private && scheduler_adopt(scheduler, id, err) < 0)
		return failure(err);
	for (deadline = clock_now() + fmin(seconds, LONGEST_WAIT_SECONDS);;) {
		unsigned seen = job_changes_count(changes);
		double left = deadline - clock_now();
		autojob job = { 0 };

		if (job_read_with_trials(request->engine, id, (uint64_t)after, &job, err) < 0 ||
		    (wait && !job_is_finished(&job) && scheduler_check_job(scheduler, id, err) < 0))
			return failure(err);
		if (job_is_finished(&job) || job.tried > after || left <= 0 ||
		    !job_changes_await(changes, seen, fmin(left, LOOK_AGAIN_SECONDS)))
			return request_reply(request, status_for(request, &job), err);
	}
}

int api_cancel_job(struct request *request, struct error *err)
{
	autojob job = { 0 };
	uint64_t id;

	if (read_id(request, &id, err) < 0 ||
	    job_request_cancel(request->engine, id, &request->caller, &job, err) < 0)
		return failure(err);
	return request_reply(request, status_for(request, &job), err);
}
