#include "daemon/api/leases.h"

#include <inttypes.h>

#include "daemon/jobs/ask_tell.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/scheduler.h"

#define LOOK_AGAIN_SECONDS 0.1
/* A daemon adopts a job within this, if no other engine has it. */
#define ADOPTION_SECONDS 2
/* Wide enough for any clock, and narrow enough for every ratio to be finite. */
#define SHORTEST_TIME 1e-12
#define LONGEST_TIME 1e9
#define MAX_NOTE_BYTES 65536

struct visit {
	struct request *request;
	uint64_t job;
	json_t *status;
	bool may_come_back;    /* so it need not wait for a search that is slow to start */
	struct leases *leases; /* NULL if the job has ended, or it is to come back */
};

static void visit_end(struct visit *visit)
{
	if (visit->leases)
		desk_leave(visit->leases);
	json_decref(visit->status);
}

static int read_status(struct visit *visit, struct error *err)
{
	autotxn txn = { 0 };

	json_decref(STEAL(visit->status));
	if (store_read(visit->request->engine->store, &txn, err) < 0)
		return failure(err);
	return jobs_get(&txn, visit->job, &visit->status);
}

static int check_job(struct visit *visit, struct error *err)
{
	if (read_status(visit, err) < 0 ||
	    job_check_owner(visit->status, &visit->request->caller, err) < 0)
		return failure(err);
	if (!json_object_get(visit->status, "leases"))
		return fail_input(err,
				  "job %" PRIu64 " has no leases: only the trials of an external "
				  "task are measured by a client",
				  visit->job);
	return 0;
}

/* Until the job has ended, or if @enters, until its desk is open. */
static int await_job(struct visit *visit, bool enters, struct error *err)
{
	struct engine *engine = visit->request->engine;
	struct scheduler *scheduler = engine->scheduler;

	for (double give_up = clock_now() + ADOPTION_SECONDS;;) {
		unsigned seen = scheduler_changes(scheduler);
		bool is_here = scheduler_holds(scheduler, visit->job);

		if (enters && (visit->leases = desk_enter(engine, visit->job)))
			return 0;
		if (read_status(visit, err) < 0)
			return failure(err);
		if (job_has_ended(visit->status))
			return 0;
		if (scheduler_check_job(scheduler, visit->job, err) < 0)
			return failure(err);
		if (!is_here && clock_now() > give_up)
			return fail_input(err,
					  "job %" PRIu64 " is run by another engine on this store",
					  visit->job);
		if (enters && visit->may_come_back && clock_now() > give_up)
			return 0;
		if (!scheduler_await_change(scheduler, seen, LOOK_AGAIN_SECONDS))
			return fail(err, ERR_UNREACHABLE, "the daemon is stopping");
	}
}

/* Leaves the newest status in @visit: the last one, if this visit has ended the job. */
static int leave(struct visit *visit, struct error *err)
{
	bool has_ended_it;

	if (!visit->leases)
		return 0;
	has_ended_it = leases_are_over(visit->leases);
	desk_leave(STEAL(visit->leases));
	if (!has_ended_it)
		return read_status(visit, err);
	scheduler_announce(visit->request->engine->scheduler);
	return await_job(visit, false, err);
}

int api_ask(struct request *request, struct error *err)
{
	CLEANUP(visit_end) struct visit visit = { .request = request, .may_come_back = true };
	autojson *granted = json_array();
	autojson *body = NULL;
	int64_t job = 0, count = 1;
	json_t *lease = NULL;
	double seconds;
	const struct field fields[] = {
		{ "job", FIELD_INTEGER, &job, REQUIRED },
		{ "count", FIELD_INTEGER, &count, OPTIONAL },
		{ "lease", FIELD_ANY, &lease, OPTIONAL },
	};

	if (request_body_json(request, &body, err) < 0 ||
	    json_read_fields(body, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (job < 1 || count < 1)
		return fail_input(err, "%s must be at least 1", job < 1 ? "job" : "count");
	visit.job = (uint64_t)job;
	if (check_job(&visit, err) < 0)
		return failure(err);
	seconds = json_get_number(json_object_get(visit.status, "limits"), "trial_timeout");
	if (read_duration("lease", lease, &seconds, err) < 0 || await_job(&visit, true, err) < 0 ||
	    (visit.leases && leases_ask(visit.leases, (size_t)count, seconds, granted, err) < 0) ||
	    leave(&visit, err) < 0)
		return failure(err);
	if (job_has_ended(visit.status))
		json_array_clear(granted);
	return request_reply(request,
			     json_pack("{s:s, s:O, s:O}", "state",
				       job_has_ended(visit.status)    ? "over"
				       : json_array_size(granted) > 0 ? "leased"
								      : "wait",
				       "leases", granted, "job", visit.status),
			     err);
}

static int check_result(const struct outcome *outcome, const char *goal, struct error *err)
{
	bool wants_time = streq(goal, goal_name(GOAL_TIME)), has_time = !isnan(outcome->seconds);

	if (outcome->status != TRIAL_OK)
		return has_time || outcome->has_figure
			       ? fail_input(err,
					    "a failure has neither \"seconds\" nor a \"figure\"")
			       : 0;
	if (has_time != wants_time || outcome->has_figure == wants_time)
		return fail_input(err, "the task's goal is %s, so give \"%s\" and no \"%s\"", goal,
				  wants_time ? "seconds" : "figure",
				  wants_time ? "figure" : "seconds");
	if (has_time && !(outcome->seconds >= SHORTEST_TIME && outcome->seconds <= LONGEST_TIME))
		return fail_input(err, "\"seconds\" must be above zero, from %g to %g, not %g",
				  SHORTEST_TIME, LONGEST_TIME, outcome->seconds);
	return 0;
}

static int read_outcome(json_t *body, const char *goal, struct outcome *out, json_t **note,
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
	if (*note && json_dumpb(*note, NULL, 0, JSON_COMPACT) > MAX_NOTE_BYTES)
		return fail_input(err, "\"note\" is at most %d bytes", MAX_NOTE_BYTES);
	out->samples = out->rounds = (unsigned)samples;
	*(out->has_figure ? &out->seconds : &out->figure) = 0;
	if (out->status != TRIAL_OK)
		outcome_fail(out, out->status, "%s", *reason ? reason : "no reason was given");
	return 0;
}

/* An id is the job's number, a dash, and the lease's number. */
static int find_lease(struct visit *visit, const char *id, struct error *err)
{
	char *end;
	uint64_t job = strtoull(id, &end, 10),
		 number = *end == '-' ? strtoull(end + 1, NULL, 10) : 0;
	autofree char *spelt = format_string("%" PRIu64 "-%" PRIu64, job, number);

	if (!spelt)
		return fail_memory(err);
	visit->job = job;
	if (streq(spelt, id) && check_job(visit, err) < 0)
		return failure(err);
	if (number == 0 || number > (uint64_t)json_get_integer(visit->status, "leases_issued"))
		return fail(err, ERR_NOT_FOUND, "there is no lease '%s'", id);
	return 0;
}

int api_tell(struct request *request, struct error *err)
{
	CLEANUP(visit_end) struct visit visit = { .request = request };
	autojson *body = NULL;
	struct outcome outcome;
	json_t *note = NULL;
	int kept = 0;

	if (find_lease(&visit, request->rest, err) < 0 ||
	    request_body_json(request, &body, err) < 0 ||
	    read_outcome(body, json_get_string(visit.status, "goal"), &outcome, &note, err) < 0 ||
	    await_job(&visit, true, err) < 0)
		return failure(err);
	if (visit.leases)
		kept = leases_tell(visit.leases, request->rest, &outcome, note, err);
	if (kept < 0 || leave(&visit, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:b, s:O}", "kept", kept, "job", visit.status),
			     err);
}
