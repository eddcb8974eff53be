#include "daemon/api/jobs.h"

#include <math.h>

#include "daemon/fleet/fleet.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/spec.h"
#include "daemon/jobs/submission.h"
#include "daemon/pull/pull.h"

#define DEFAULT_LISTED_JOBS 1000
#define MAX_LISTED_JOBS 100000
#define SHORT_WAIT_SECONDS 1
#define LONGEST_WAIT_SECONDS 60
/* Another engine's progress is only seen by looking again. */
#define LOOK_AGAIN_SECONDS 0.1

struct cancellation {
	struct engine *engine;
	uint64_t id;
	struct caller caller;
};

static int reply_with_job(struct request *request, json_t *status, struct error *err)
{
	return privacy_filter_job(status, caller_as_viewer(&request->caller), err) < 0
		       ? failure(err)
		       : request_reply(request, json_incref(status), err);
}

/* @details are what the status has besides the fields of every job. */
static int submit(struct request *request, const struct task *task, json_t *settled,
		  json_t *details, struct error *err)
{
	autojson *status = submission_status(request->caller.uid, details);
	struct submission submission = { task, request->caller.uid, status, settled, 0 };

	if (!status || !settled)
		return fail_memory(err);
	if (job_is_sent(status) && fleet_check_size(request->engine->fleet, settled, err) < 0)
		return failure(err);
	if (submission_queue(request->engine, &submission, err) < 0 ||
	    json_put(status, "trials", json_array(), err) < 0)
		return failure(err);
	request->status = 201;
	return reply_with_job(request, status, err);
}

int api_submit_plan(struct request *request, const struct job_plan *spec, json_t *details,
		    struct error *err)
{
	const struct shared_task *shared = spec->resolved.shared;
	autojson *settled = job_plan_to_request(spec);
	autojson *status = details;
	uint32_t owner;
	int is_private =
		json_is_string(json_object_get(spec->request, "task"))
			? catalog_is_private(request->engine->catalog, shared,
					     caller_as_viewer(&request->caller), &owner, err)
			: 0;

	if (is_private < 0 ||
	    (is_private && json_put(status, TASK_OWNER_FIELD, json_integer(owner), err) < 0))
		return failure(err);
	/* A compiler or a header of the caller's choice would get to read the sources. */
	if (is_private) {
		json_object_del(settled, "compiler");
		json_object_del(settled, "environment");
	}
	return submit(request,
		      shared->built_in || spec->is_bench || is_private ? NULL : shared->task,
		      settled, STEAL(status), err);
}

static int submit_spec(struct request *request, json_t *body, struct error *err)
{
	autoplan spec = { 0 };

	if (json_object_get(body, RECORDING_FIELD))
		return fail_input(err, "a recording goes to /v1/replays");
	if (job_plan_receive(request->engine, body, &spec, err) < 0 ||
	    job_plan_check(&spec, err) < 0)
		return failure(err);
	return api_submit_plan(request, &spec, job_plan_to_status(&spec), err);
}

int api_submit_job(struct request *request, struct error *err)
{
	autojson *body = NULL;

	if (request_body_json(request, &body, err) < 0)
		return failure(err);
	if (!streq(json_get_string(body, "kind"), "pull"))
		return submit_spec(request, body, err);
	if (pull_check(request->engine, body, err) < 0)
		return failure(err);
	return submit(request, NULL, body,
		      json_pack("{s:s, s:s}", "kind", "pull", "device", PULL_LANE), err);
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

/* A job whose engine died, or that has given way to another, waits, whatever it last wrote. */
static int correct_state(struct engine *engine, json_t *status, struct error *err)
{
	uint64_t id = (uint64_t)json_get_integer(status, "id");

	if (!streq(json_get_string(status, "state"), "running") || job_is_sent(status) ||
	    (jobs_is_claimed(engine->store, id) && !scheduler_keeps_waiting(engine->scheduler, id)))
		return 0;
	return json_put(status, "state", json_string("queued"), err);
}

int api_list_jobs(struct request *request, struct error *err)
{
	int64_t limit = DEFAULT_LISTED_JOBS;
	autojson *jobs = json_array();
	autotxn txn = { 0 };
	json_t *status;
	size_t i;

	if (read_count(request, "limit", &limit, err) < 0)
		return failure(err);
	if ((limit > DEFAULT_LISTED_JOBS && request_take_turn(request, TOLL_ANALYSIS, err) < 0) ||
	    store_read(request->engine->store, &txn, err) < 0 ||
	    jobs_list(&txn, (size_t)MIN(limit, MAX_LISTED_JOBS), jobs) < 0)
		return failure(err);
	json_array_foreach(jobs, i, status)
		if (correct_state(request->engine, status, err) < 0 ||
		    privacy_filter_job(status, caller_as_viewer(&request->caller), err) < 0)
			return failure(err);
	return request_reply(request, json_pack("{s:O}", "jobs", jobs), err);
}

static int read_job(struct engine *engine, uint64_t id, uint64_t skipped, json_t **out,
		    struct error *err)
{
	autojson *trials = json_array();
	autotxn txn = { 0 };

	if (store_read(engine->store, &txn, err) < 0 || jobs_get(&txn, id, out) < 0 ||
	    jobs_list_trials(&txn, id, skipped, trials) < 0 || correct_state(engine, *out, err) < 0)
		return failure(err);
	return json_put(*out, "trials", json_incref(trials), err);
}

int api_get_job(struct request *request, struct error *err)
{
	struct scheduler *scheduler = request->engine->scheduler;
	const char *wait = request_parameter(request, "wait");
	double seconds = 0, deadline;
	int64_t after = 0;
	uint64_t id;

	if (read_id(request, &id, err) < 0 || read_count(request, "after", &after, err) < 0)
		return failure(err);
	if (wait && !streq(wait, "0") && duration_parse(wait, &seconds, err) < 0)
		return fail_at(err, "wait");
	if (seconds > SHORT_WAIT_SECONDS && request_take_turn(request, TOLL_WAIT, err) < 0)
		return failure(err);
	/* Whoever follows a job whose engine has died would otherwise wait for good. */
	if (wait && request->engine->is_private && scheduler_adopt(scheduler, id, err) < 0)
		return failure(err);
	for (deadline = clock_now() + fmin(seconds, LONGEST_WAIT_SECONDS);;) {
		unsigned seen = scheduler_changes(scheduler);
		double left = deadline - clock_now();
		autojson *status = NULL;

		if (read_job(request->engine, id, (uint64_t)after, &status, err) < 0 ||
		    (wait && !job_has_ended(status) && scheduler_check_job(scheduler, id, err) < 0))
			return failure(err);
		if (job_has_ended(status) || json_get_integer(status, "tried") > after ||
		    left <= 0 ||
		    !scheduler_await_change(scheduler, seen, fmin(left, LOOK_AGAIN_SECONDS)))
			return reply_with_job(request, status, err);
	}
}

/* A running job is only asked to stop, so that it can wind up. Any other ends here. */
static int cancel(struct txn *txn, void *context)
{
	const struct cancellation *cancellation = context;
	autojson *changes = json_pack("{s:b}", "cancel_requested", true);
	uint64_t id = cancellation->id;
	autojson *status = NULL;

	if (jobs_get(txn, id, &status) < 0 ||
	    correct_state(cancellation->engine, status, txn->err) < 0 ||
	    job_check_owner(status, &cancellation->caller, txn->err) < 0)
		return failure(txn->err);
	if (job_has_ended(status))
		return 0;
	if (!json_get_bool(status, "cancel_requested") && job_withdraw(txn, status) < 0)
		return failure(txn->err);
	if (streq(json_get_string(status, "state"), "running"))
		return jobs_update(txn, id, changes);
	return job_end(txn, id, "cancelled", changes);
}

int api_cancel_job(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	struct cancellation cancellation = { .engine = engine, .caller = request->caller };
	autojson *status = NULL;

	if (read_id(request, &cancellation.id, err) < 0 ||
	    store_write(engine->store, cancel, &cancellation, err) < 0 ||
	    scheduler_heed_cancels(engine->scheduler, err) < 0 ||
	    read_job(engine, cancellation.id, 0, &status, err) < 0)
		return failure(err);
	if (job_has_ended(status))
		scheduler_forget(engine->scheduler, cancellation.id);
	scheduler_announce(engine->scheduler);
	return reply_with_job(request, status, err);
}
