/* Submitting, listing, following and cancelling jobs. */
#include <math.h>
#include <pthread.h>

#include "daemon/api.h"
#include "daemon/job.h"
#include "daemon/order.h"
#include "daemon/pull.h"
#include "daemon/scheduler.h"
#include "store/recording_task.h"
#include "store/tasks.h"

#define DEFAULT_LISTED_JOBS 1000
#define MAX_LISTED_JOBS 100000
#define SHORT_WAIT_SECONDS 1
#define LONGEST_WAIT_SECONDS 60
/* Another engine's progress is only seen by looking again. */
#define LOOK_AGAIN_SECONDS 0.1

struct submission {
	const struct task *task; /* to store, or NULL */
	uint32_t owner;
	json_t *status, *request;
	uint64_t id;
};

struct cancellation {
	struct engine *engine;
	uint64_t id;
	struct caller caller;
};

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
	return jobs_claim(txn->store, submission->id)
		       ? 0
		       : fail_errno(txn->err, "cannot claim the job");
}

/* One at a time, so that two cannot both take the queue's last place. */
static int queue_job(struct engine *engine, struct submission *submission, struct error *err)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	int status;

	pthread_mutex_lock(&mutex);
	status = scheduler_check_room(engine->scheduler, submission->owner, err);
	if (status == 0)
		status = store_write(engine->store, enqueue, submission, err);
	if (status == 0)
		status = scheduler_add(engine->scheduler, submission->id,
				       json_get_string(submission->status, "device"),
				       json_get_bool(submission->request, "detach"), err);
	else if (submission->id)
		jobs_release(engine->store, submission->id);
	pthread_mutex_unlock(&mutex);
	return status;
}

/* @details are what the status has besides the fields of every job. */
static int submit(struct request *request, const struct task *task, json_t *settled,
		  json_t *details, struct error *err)
{
	autojson *status =
		json_pack("{s:i, s:s, s:I, s:I, s:f, s:i, s:i, s:n}", "id", 0, "state", "queued",
			  "owner", (json_int_t)request->caller.uid, "created",
			  (json_int_t)time(NULL), "elapsed", 0.0, "tried", 0, "failed", 0, "best");
	struct submission submission = { task, request->caller.uid, status, settled, 0 };

	if (json_object_update_new(status, details) < 0 || !settled)
		return fail_memory(err);
	if (queue_job(request->engine, &submission, err) < 0 ||
	    json_put(status, "trials", json_array(), err) < 0)
		return failure(err);
	request->status = 201;
	return request_reply(request, json_incref(status), err);
}

int api_submit_order(struct request *request, const struct order *order, json_t *details,
		     struct error *err)
{
	const struct shared_task *shared = order->subject.shared;
	autojson *settled = order_to_request(order);

	return submit(request, shared->built_in || order->is_bench ? NULL : shared->task, settled,
		      details, err);
}

static int submit_order(struct request *request, json_t *body, struct error *err)
{
	autoorder order = { 0 };

	if (json_object_get(body, RECORDING_FIELD))
		return fail_input(err, "a recording goes to /v1/replays");
	if (order_read(request->engine, body, &order, err) < 0 || order_check(&order, err) < 0)
		return failure(err);
	return api_submit_order(request, &order, order_to_status(&order), err);
}

int api_submit_job(struct request *request, struct error *err)
{
	autojson *body = NULL;

	if (request_body_json(request, &body, err) < 0)
		return failure(err);
	if (!streq(json_get_string(body, "kind"), "pull"))
		return submit_order(request, body, err);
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

	if (!streq(json_get_string(status, "state"), "running") ||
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
		if (correct_state(request->engine, status, err) < 0)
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
			return request_reply(request, json_incref(status), err);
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
	return request_reply(request, json_incref(status), err);
}
