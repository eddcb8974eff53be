/* Submitting, listing, following and cancelling jobs. */
#include <inttypes.h>
#include <math.h>

#include "daemon/access.h"
#include "daemon/api.h"
#include "daemon/job.h"
#include "daemon/order.h"
#include "daemon/scheduler.h"
#include "store/tasks.h"

#define DEFAULT_LISTED_JOBS 1000
#define LONGEST_WAIT_SECONDS 60
/* Another engine's progress is only seen by looking again. */
#define LOOK_AGAIN_SECONDS 0.1

struct submission {
	const struct order *order;
	struct caller caller;
	json_t *status, *request;
	uint64_t id;
};

struct cancellation {
	uint64_t id;
	struct caller caller;
};

/* The claim comes before the commit, or a service on the same store could take the job. */
static int enqueue(struct txn *txn, void *context)
{
	struct submission *submission = context;
	const struct shared_task *shared = submission->order->subject.shared;

	if (submission->id)
		jobs_release(txn->store, submission->id);
	if (!shared->built_in && !submission->order->is_bench &&
	    tasks_put(txn, shared->task, submission->caller.uid, false) < 0)
		return failure(txn->err);
	if (jobs_add(txn, submission->status, submission->request, &submission->id) < 0)
		return failure(txn->err);
	return jobs_claim(txn->store, submission->id)
		       ? 0
		       : fail_errno(txn->err, "cannot claim the job");
}

static int submit(struct engine *engine, struct submission *submission, struct error *err)
{
	const struct order *order = submission->order;

	if (!submission->status || !submission->request)
		return fail_memory(err);
	if (store_write(engine->store, enqueue, submission, err) < 0) {
		if (submission->id)
			jobs_release(engine->store, submission->id);
		return failure(err);
	}
	return scheduler_add(engine->scheduler, submission->id, order->subject.device->id,
			     order->detach, err);
}

int api_submit_job(struct request *request, struct error *err)
{
	autoorder order = { 0 };
	struct submission submission = { .order = &order };
	autojson *body = NULL;
	autojson *status = NULL;
	autojson *settled = NULL;

	if (access_identify_tuner(request_socket(request), &submission.caller, err) < 0 ||
	    request_body_json(request, &body, err) < 0 ||
	    order_read(request->engine, body, &order, err) < 0 || order_check(&order, err) < 0)
		return failure(err);
	status = order_to_status(&order, submission.caller.uid);
	settled = order_to_request(&order);
	submission.status = status;
	submission.request = settled;
	if (submit(request->engine, &submission, err) < 0 ||
	    json_put(status, "trials", json_array(), err) < 0)
		return failure(err);
	request->status = 201;
	return request_reply(request, json_incref(status), err);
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

/* A job whose engine died is not running, whatever it last wrote: it waits for a daemon. */
static int correct_state(struct store *store, json_t *status, struct error *err)
{
	if (job_has_ended(status) ||
	    jobs_is_claimed(store, (uint64_t)json_get_integer(status, "id")))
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

	if (read_count(request, "limit", &limit, err) < 0 ||
	    store_read(request->engine->store, &txn, err) < 0 ||
	    jobs_list(&txn, (size_t)limit, jobs) < 0)
		return failure(err);
	json_array_foreach(jobs, i, status)
		if (correct_state(request->engine->store, status, err) < 0)
			return failure(err);
	return request_reply(request, json_pack("{s:O}", "jobs", jobs), err);
}

static int read_job(struct engine *engine, uint64_t id, uint64_t skipped, json_t **out,
		    struct error *err)
{
	autojson *trials = json_array();
	autotxn txn = { 0 };

	if (store_read(engine->store, &txn, err) < 0 || jobs_get(&txn, id, out) < 0 ||
	    jobs_list_trials(&txn, id, skipped, trials) < 0 ||
	    correct_state(engine->store, *out, err) < 0)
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

	if (jobs_get(txn, id, &status) < 0 || correct_state(txn->store, status, txn->err) < 0)
		return failure(txn->err);
	if (!cancellation->caller.is_admin &&
	    json_get_integer(status, "owner") != cancellation->caller.uid)
		return fail(txn->err, ERR_FORBIDDEN, "job %" PRIu64 " is another user's", id);
	if (job_has_ended(status))
		return 0;
	if (streq(json_get_string(status, "state"), "running"))
		return jobs_update(txn, id, changes);
	return job_end(txn, id, "cancelled", changes);
}

int api_cancel_job(struct request *request, struct error *err)
{
	struct engine *engine = request->engine;
	struct cancellation cancellation;
	autojson *status = NULL;

	if (access_identify_tuner(request_socket(request), &cancellation.caller, err) < 0 ||
	    read_id(request, &cancellation.id, err) < 0 ||
	    store_write(engine->store, cancel, &cancellation, err) < 0 ||
	    scheduler_heed_cancels(engine->scheduler, err) < 0 ||
	    read_job(engine, cancellation.id, 0, &status, err) < 0)
		return failure(err);
	scheduler_announce(engine->scheduler);
	return request_reply(request, json_incref(status), err);
}
