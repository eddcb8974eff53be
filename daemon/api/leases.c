/* The routes under /v1/leases: a client measures the trials of its own job. */
#include <inttypes.h>
#include <math.h>

#include "daemon/api/handlers.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/control.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/tuning/ask_tell.h"
#include "store/records/jobs.h"

#define LOOK_AGAIN_SECONDS 0.1
/* A daemon adopts a job within this, if no other engine has it. */
#define ADOPTION_SECONDS 2

/* One request to ask or to tell. */
struct lease_call {
	struct request *request;
	struct job job;		   /* as last read */
	bool may_come_back;	   /* so it need not wait for a search that is slow to start */
	struct job_leases *leases; /* NULL if the job has ended, or the client is to come back */
};

static void lease_call_free(struct lease_call *call)
{
	if (call->leases)
		ask_tell_release(call->leases);
	job_free(&call->job);
}

static int read_job(struct lease_call *call, uint64_t id, struct error *err)
{
	return jobs_read(call->request->engine->store, id, &call->job, err);
}

static int check_job(struct lease_call *call, uint64_t id, struct error *err)
{
	if (read_job(call, id, err) < 0 ||
	    job_check_owner(&call->job, &call->request->caller, err) < 0)
		return failure(err);
	if (!call->job.has_leases)
		return fail_input(err,
				  "job %" PRIu64 " has no leases: only the trials of an external "
				  "task are measured by a client",
				  id);
	return 0;
}

/* Until the job has ended, or if it @acquires them, until it has the job's leases. */
static int await_job(struct lease_call *call, bool acquires, struct error *err)
{
	struct engine *engine = call->request->engine;
	uint64_t id = call->job.id;

	for (double give_up = clock_now() + ADOPTION_SECONDS;;) {
		unsigned seen = job_changes_count(engine->job_changes);
		bool is_here = scheduler_holds(engine->scheduler, id);

		if (acquires && (call->leases = ask_tell_acquire(engine, id)))
			return 0;
		if (read_job(call, id, err) < 0)
			return failure(err);
		if (job_is_finished(&call->job))
			return 0;
		if (scheduler_check_job(engine->scheduler, id, err) < 0)
			return failure(err);
		if (!is_here && clock_now() > give_up)
			return fail_input(
				err, "job %" PRIu64 " is run by another engine on this store", id);
		if (acquires && call->may_come_back && clock_now() > give_up)
			return 0;
		if (!job_changes_await(engine->job_changes, seen, LOOK_AGAIN_SECONDS))
			return fail(err, ERR_UNREACHABLE, "the daemon is stopping");
	}
}

/* Reads the job's newest status: its last one, if its leases @are_over. */
static int release_leases(struct lease_call *call, bool are_over, struct error *err)
{
	ask_tell_release(STEAL(call->leases));
	if (!are_over)
		return read_job(call, call->job.id, err);
	job_changes_announce(call->request->engine->job_changes);
	return await_job(call, false, err);
}

static int ask(struct lease_call *call, size_t count, double seconds, json_t *granted,
	       struct error *err)
{
	if (!call->leases)
		return 0;
	if (call->leases->raced)
		return release_leases(call, !race_leases_ask(call->leases->raced, granted), err);
	if (leases_ask(call->leases->single, count, seconds, granted, err) < 0)
		return failure(err);
	return release_leases(call, leases_are_over(call->leases->single), err);
}

static int renew(struct lease_call *call, struct error *err)
{
	if (!call->leases)
		return 0;
	if (call->leases->raced)
		race_leases_renew(call->leases->raced);
	else
		leases_renew(call->leases->single);
	return release_leases(call, false, err);
}

/* Takes over @kept, which may be NULL. */
static int reply_with_leases(struct lease_call *call, json_t *granted, json_t *kept,
			     struct error *err)
{
	bool is_over = job_is_finished(&call->job);
	const char *state = json_array_size(granted) > 0 ? "leased" : "wait";

	if (is_over)
		json_array_clear(granted);
	return request_reply(call->request,
			     json_pack("{s:o*, s:s, s:O, s:o}", "kept", kept, "state",
				       is_over ? "over" : state, "leases", granted, "job",
				       job_to_json(&call->job)),
			     err);
}

int api_ask(struct request *request, struct error *err)
{
	CLEANUP(lease_call_free)
	struct lease_call call = { .request = request, .may_come_back = true };
	autojson *granted = json_array();
	autojson *body = NULL;
	int64_t job = 0, count = 1;
	json_t *lease = NULL;
	bool is_busy = false;
	double seconds;
	const struct field fields[] = {
		{ "job", FIELD_INTEGER, &job, REQUIRED },
		{ "count", FIELD_INTEGER, &count, OPTIONAL },
		{ "lease", FIELD_ANY, &lease, OPTIONAL },
		{ "busy", FIELD_BOOL, &is_busy, OPTIONAL },
	};

	if (request_body_json(request, &body, err) < 0 ||
	    json_read_fields(body, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (job < 1 || count < 1)
		return fail_input(err, "%s must be at least 1", job < 1 ? "job" : "count");
	if (check_job(&call, (uint64_t)job, err) < 0)
		return failure(err);
	seconds = call.job.limits.trial_timeout;
	if (duration_from_json("lease", lease, &seconds, err) < 0 ||
	    await_job(&call, true, err) < 0 ||
	    (is_busy ? renew(&call, err) : ask(&call, (size_t)count, seconds, granted, err)) < 0)
		return failure(err);
	return reply_with_leases(&call, granted, NULL, err);
}

static int check_result(const struct outcome *outcome, enum goal goal, struct error *err)
{
	bool wants_time = goal == GOAL_TIME, has_time = !isnan(outcome->seconds);

	if (outcome->status != TRIAL_OK)
		return has_time || outcome->has_figure
			       ? fail_input(err,
					    "a failure has neither \"seconds\" nor a \"figure\"")
			       : 0;
	if (has_time != wants_time || outcome->has_figure == wants_time)
		return fail_input(err, "the task's goal is %s, so give \"%s\" and no \"%s\"",
				  goal_name(goal), wants_time ? "seconds" : "figure",
				  wants_time ? "figure" : "seconds");
	return has_time ? reported_time_check("seconds", outcome->seconds, err) : 0;
}

static int read_outcome(json_t *body, enum goal goal, struct outcome *out, json_t **note,
			struct error *err)
{
	const char *status = trial_status_name(TRIAL_OK), *reason = "";
	int64_t samples = 1;
	const struct field fields[] = {
		{ "seconds", FIELD_NUMBER, &out->seconds, OPTIONAL },
		{ "figure", FIELD_NUMBER, &out->figure, OPTIONAL },
		{ "samples", FIELD_INTEGER, &samples, OPTIONAL },
		{ "status", FIELD_STRING, &status, OPTIONAL },
		{ "reason", FIELD_STRING, &reason, OPTIONAL },
		{ "note", FIELD_OBJECT, note, OPTIONAL },
	};

	*out = (struct outcome){ .seconds = NAN, .figure = NAN };
	if (json_read_fields(body, fields, ARRAY_SIZE(fields), err) < 0 ||
	    trial_status_parse(status, &out->status, err) < 0)
		return failure(err);
	out->has_figure = !isnan(out->figure);
	if (check_result(out, goal, err) < 0)
		return failure(err);
	if (samples < 1 || samples > INT32_MAX)
		return fail_input(err, "\"samples\" must be from 1 to %d", INT32_MAX);
	if (reported_note_check(*note, err) < 0)
		return failure(err);
	out->samples = out->rounds = (unsigned)samples;
	*(out->has_figure ? &out->seconds : &out->figure) = 0;
	if (out->status != TRIAL_OK)
		outcome_fail(out, out->status, "%s", *reason ? reason : "no reason was given");
	return 0;
}

static int fail_no_lease(const char *id, struct error *err)
{
	return fail(err, ERR_NOT_FOUND, "there is no lease '%s'", id);
}

/* An id is the job's number, a dash, and the lease's number. */
static int find_lease(struct lease_call *call, const char *id, struct error *err)
{
	char *end;
	uint64_t job = strtoull(id, &end, 10),
		 number = *end == '-' ? strtoull(end + 1, NULL, 10) : 0;
	autofree char *spelt = format_string("%" PRIu64 "-%" PRIu64, job, number);

	if (streq(spelt, id) && check_job(call, job, err) < 0)
		return failure(err);
	if (number == 0 || number > (uint64_t)call->job.leases_issued)
		return fail_no_lease(id, err);
	return 0;
}

static int tell_single(struct lease_call *call, const char *id, struct error *err)
{
	autojson *body = NULL;
	struct outcome outcome;
	json_t *note = NULL;
	int kept = 0;

	if (find_lease(call, id, err) < 0 || request_body_json(call->request, &body, err) < 0 ||
	    read_outcome(body, call->job.goal, &outcome, &note, err) < 0 ||
	    await_job(call, true, err) < 0)
		return failure(err);
	if (call->leases &&
	    ((kept = leases_tell(call->leases->single, id, &outcome, note, err)) < 0 ||
	     release_leases(call, leases_are_over(call->leases->single), err) < 0))
		return failure(err);
	return request_reply(call->request,
			     json_pack("{s:b, s:o}", "kept", kept, "job", job_to_json(&call->job)),
			     err);
}

/* The reply has the next lease, which saves a request for each. */
static int tell_raced(struct lease_call *call, uint64_t job, const char *id, struct error *err)
{
	autojson *granted = json_array();
	autojson *body = NULL;
	struct race_report report;
	int kept = 0;

	call->may_come_back = true;
	if (check_job(call, job, err) < 0 || request_body_json(call->request, &body, err) < 0 ||
	    race_report_from_json(body, call->job.goal, &report, err) < 0 ||
	    await_job(call, true, err) < 0)
		return failure(err);
	if (call->leases && !call->leases->raced)
		return fail_no_lease(id, err);
	if ((call->leases &&
	     (kept = race_leases_tell(call->leases->raced, id, &report, err)) < 0) ||
	    ask(call, 1, 0, granted, err) < 0)
		return failure(err);
	return reply_with_leases(call, granted, json_boolean(kept), err);
}

int api_tell(struct request *request, struct error *err)
{
	CLEANUP(lease_call_free) struct lease_call call = { .request = request };
	const char *id = request->rest;
	char *end;
	uint64_t job = strtoull(id, &end, 10);

	return after_prefix(end, RACE_LEASE_MARK) ? tell_raced(&call, job, id, err)
						  : tell_single(&call, id, err);
}
