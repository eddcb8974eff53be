#include "daemon/fleet/outbound.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/engine/job_changes.h"
#include "daemon/jobs/scheduler.h"
#include "store/records/jobs.h"
#include "store/records/outbound_jobs.h"
#include "store/records/tasks.h"
#include "task/load/load.h"
#include "task/target/parse.h"

#define REVIEW_SECONDS 0.25
/* In units of takeover_after: long enough for a host to boot. */
#define WAIT_FOR_HOSTS 20

struct outbound_job {
	uint64_t id;
	double offer_at;
	double hosted_at;    /* when a device that could run it was last known */
	double cancelled_at; /* or 0 */
};

/* As for a local job, a stored task is replaced only by one that has been seen to work. */
static int keep_task(struct txn *txn, const struct job *job)
{
	autojson *request = NULL;
	autotask *task = NULL;
	struct job_spec spec;
	int result;

	if (jobs_get_request(txn, job->id, &request) < 0 ||
	    job_spec_from_json(request, &spec, txn->err) < 0)
		return failure(txn->err);
	if (!spec.words.task_definition || job->has_task_owner)
		return 0;
	if (task_parse(spec.words.task_definition, &task, txn->err) < 0)
		return failure(txn->err);
	result = tasks_put(txn, task, job->owner, true);
	if (result < 0)
		return result == ERR_FORBIDDEN ? 0 : result;
	return sharing_add_task(txn, task->name, task->backend);
}

/* Its sender did not ask for that, so an admin of the host did. */
static void explain_cancel(struct job *job, const struct job_report *report)
{
	const char *other = json_get_string(report->status, "warning");
	autofree char *warning = format_string("an admin of %s cancelled the job there%s%s",
					       job->host, *other ? "; " : "", other);

	job->warning = job_hold_string(job, warning);
}

static int update_job(struct txn *txn, uint64_t id, const char *host,
		      const struct job_report *report)
{
	autojob job = { 0 };
	int found = jobs_load(txn, id, &job);
	bool had_leader = job_has_leader(&job);

	if (found < 0 || job_is_finished(&job) || !job_is_outbound(&job))
		return found == ERR_NOT_FOUND ? 0 : found;
	if (job_report_apply(report, &job, txn->err) < 0 ||
	    (job_has_leader(&job) && !had_leader && keep_task(txn, &job) < 0))
		return failure(txn->err);
	job.host = host;
	job.lost_hosts = report->lost;
	if (report->state == JOB_CANCELLED && !job.cancel_requested)
		explain_cancel(&job, report);
	return jobs_save_as(txn, &job, report->state);
}

/* The latest attempt speaks for a job, but any attempt may end it. */
int outbound_apply_report(struct txn *txn, const struct log_message *message,
			  const struct job_report *report)
{
	const json_t *elapsed = json_object_get(report->status, "elapsed");
	bool is_final = job_state_is_final(report->state);
	autonote note = { 0 };

	if (outbound_load(txn, report->job_id, &note) < 0)
		return failure(txn->err);
	if (note.is_over || (!is_final && report->attempt < note.attempt))
		return 0;
	note.attempt = report->attempt;
	note.state = report->state;
	note.lost = report->lost;
	note.member = message->member;
	note.host = message->host;
	note.elapsed = elapsed ? json_number_value(elapsed) : note.elapsed;
	note.is_over = is_final;
	note.ending = is_final ? report->status : NULL;
	if (outbound_save(txn, report->job_id, &note) < 0)
		return failure(txn->err);
	return update_job(txn, note.job, message->host, report);
}

/* What the sender decides about a job. */
struct change {
	uint64_t id;
	enum job_state state;
	const struct error *error; /* that it fails with, or NULL */
	const char *queue;	   /* that it joins, or NULL */
	bool comes_home;
};

/* Without the broker, no member would tell us of our own withdrawal. */
static int withdraw(struct txn *txn, const struct job *job)
{
	if (sharing_add_withdrawal(txn, job->fleet.id) < 0)
		return failure(txn->err);
	return outbound_mark_withdrawn(txn, job->fleet.id, true);
}

static int write_change(struct txn *txn, void *context)
{
	const struct change *change = context;
	autojob job = { 0 };

	if (jobs_load(txn, change->id, &job) < 0)
		return failure(txn->err);
	if (job_is_finished(&job))
		return 0;
	if ((job_state_is_final(change->state) || change->comes_home) && withdraw(txn, &job) < 0)
		return failure(txn->err);
	if (change->error)
		job_set_error(&job, change->error);
	if (change->queue)
		job.fleet.queue = change->queue;
	if (change->comes_home) {
		job.device = job.fleet.home;
		job.fleet = (struct job_fleet){ 0 };
		job.host = NULL;
	}
	return jobs_save_as(txn, &job, change->state);
}

static int make_change(struct fleet *fleet, struct change change, struct error *err)
{
	if (store_write(fleet->engine->store, write_change, &change, err) < 0)
		return failure(err);
	job_changes_announce(fleet->engine->job_changes);
	return 0;
}

/* Fails the job with the error that is in @err. */
static int give_up(struct fleet *fleet, uint64_t id, struct error *err)
{
	const struct error cause = *err;

	log_info("job %" PRIu64 " failed: %s", id, cause.message);
	return make_change(fleet, (struct change){ id, JOB_FAILED, .error = &cause }, err);
}

/* A job that this host can run itself does not wait for the broker to come back. */
static int take_back(struct fleet *fleet, uint64_t id, struct error *err)
{
	log_info("job %" PRIu64 " goes on here, without the fleet", id);
	return make_change(fleet, (struct change){ id, JOB_QUEUED, .comes_home = true }, err);
}

static const struct device *find_offered(const struct fleet *fleet, const struct selector *selector)
{
	for (size_t i = 0; i < fleet->offered_count; i++)
		if (selector_fits(selector, fleet->offered[i]))
			return fleet->offered[i];
	return NULL;
}

/* For a job that has waited for any device of its kind. */
static int choose_queue(struct fleet *fleet, struct job *job, struct error *err)
{
	struct selector selector = { .device = job->fleet.device };
	CLEANUP(device_freep) struct device *chosen = NULL;
	const struct device *device;
	autotarget *target = NULL;

	if (job->fleet.target && target_parse(job->fleet.target, &target, err) < 0)
		return failure(err);
	selector.target = target;
	if (roster_choose(fleet->roster, &selector, &chosen, err) < 0)
		return failure(err);
	device = chosen ? chosen : find_offered(fleet, &selector);
	if (!device)
		return 0;
	job->fleet.queue = job_hold_string(job, selector_queue(&selector, device).string);
	return make_change(fleet, (struct change){ job->id, job->state, .queue = job->fleet.queue },
			   err);
}

static int offer(struct fleet *fleet, struct outbound_job *job, const struct job_fleet *route,
		 struct error *err)
{
	autojson *request = NULL;
	autotext message = { 0 };
	autotxn txn = { 0 };
	int status = store_read(fleet->engine->store, &txn, err);

	if (status == 0)
		status = jobs_get_request(&txn, job->id, &request);
	txn_end(&txn);
	if (status < 0)
		return status == ERR_NOT_FOUND ? 0 : status;
	text_add_message(&message, fleet,
			 json_pack("{s:s, s:O}", "errand", route->id, "request", request));
	status = bus_offer(fleet->bus, route->queue, route->id, &message, err);
	/* Again later, in case a host has taken it and its word of that was lost or refused. */
	if (status == 0)
		job->offer_at = clock_now() + WAIT_FOR_HOSTS * fleet->settings->takeover_after;
	return status == ERR_TOO_LARGE ? give_up(fleet, job->id, err) : status;
}

/* Shows a job whose host has gone as queued, and fails it if no other comes. */
static int watch_hosts(struct fleet *fleet, struct outbound_job *job, const struct job *stored,
		       const struct outbound_note *note, struct error *err)
{
	double longest = WAIT_FOR_HOSTS * fleet->settings->takeover_after;
	const struct selector selector = { .queue = stored->fleet.queue };

	if (stored->state == JOB_RUNNING && !streq(note->member, fleet->member.string) &&
	    !roster_has(fleet->roster, note->member))
		return make_change(fleet, (struct change){ job->id, .state = JOB_QUEUED }, err);
	if (stored->fleet.wait || find_offered(fleet, &selector) ||
	    roster_count(fleet->roster, &selector) > 0)
		job->hosted_at = clock_now();
	if (clock_now() < job->hosted_at + longest)
		return 0;
	error_set(err, ERR_FAILED, "for %s, no host of the fleet has offered a device for it%s%s",
		  duration_format(longest).string, *note->host ? "; it last ran on " : "",
		  note->host);
	return give_up(fleet, job->id, err);
}

/* Its host winds it up and reports. If that takes long, the host is taken to be gone. */
static int watch_cancel(struct fleet *fleet, struct outbound_job *job, struct error *err)
{
	if (job->cancelled_at == 0)
		job->cancelled_at = clock_now();
	if (fleet->is_connected &&
	    clock_now() < job->cancelled_at + fleet->settings->takeover_after)
		return 0;
	return make_change(fleet, (struct change){ job->id, .state = JOB_CANCELLED }, err);
}

static int advance(struct fleet *fleet, struct outbound_job *job, struct job *stored,
		   const struct outbound_note *note, struct error *err)
{
	const struct job_fleet *route = &stored->fleet;

	if (stored->cancel_requested)
		return watch_cancel(fleet, job, err);
	if (!fleet->is_connected)
		return route->home && clock_now() >
					       fleet->linked_at + fleet->settings->takeover_after
			       ? take_back(fleet, job->id, err)
			       : 0;
	if (!route->queue && choose_queue(fleet, stored, err) < 0)
		return failure(err);
	if (!route->queue)
		return 0;
	if (clock_now() >= job->offer_at)
		return offer(fleet, job, route, err);
	return fleet->backlog > 0 ? 0 : watch_hosts(fleet, job, stored, note, err);
}

/* 1 once the job has ended, or is no longer outbound. */
static int review(struct fleet *fleet, struct outbound_job *job, struct error *err)
{
	struct scheduler *scheduler = fleet->engine->scheduler;
	autojob stored = { 0 };
	autonote note = { 0 };
	autotxn txn = { 0 };
	int found = store_read(fleet->engine->store, &txn, err);

	if (found == 0)
		found = jobs_load(&txn, job->id, &stored);
	if (found < 0 && found != ERR_NOT_FOUND)
		return found;
	if (job_is_outbound(&stored) && !job_is_finished(&stored)) {
		if (outbound_load(&txn, stored.fleet.id, &note) < 0)
			return failure(err);
		txn_end(&txn);
		return advance(fleet, job, &stored, &note, err);
	}
	txn_end(&txn);
	scheduler_forget(scheduler, job->id);
	return scheduler_adopt(scheduler, job->id, err) < 0 ? failure(err) : 1;
}

static int find_new(struct fleet *fleet, struct error *err)
{
	uint64_t id = fleet->last_seen_job;
	autotxn txn = { 0 };
	int more = store_read(fleet->engine->store, &txn, err);

	for (; more >= 0 && (more = jobs_next_queued(&txn, &id)) > 0; fleet->last_seen_job = id) {
		autojob job = { 0 };

		if (jobs_load(&txn, id, &job) < 0)
			return failure(err);
		if (!job_is_outbound(&job))
			continue;
		array_grow(&fleet->outbound, &fleet->outbound_capacity, fleet->outbound_count,
			   sizeof(*fleet->outbound));
		fleet->outbound[fleet->outbound_count++] =
			(struct outbound_job){ .id = id, .hosted_at = clock_now() };
	}
	return more;
}

/* New ones are seen to at once. */
int outbound_tend(struct fleet *fleet, struct error *err)
{
	size_t kept = fleet->outbound_count;
	int status = find_new(fleet, err);

	if (status == 0 && clock_now() >= fleet->review_at) {
		fleet->review_at = clock_now() + REVIEW_SECONDS;
		kept = 0;
	}
	for (size_t i = kept; i < fleet->outbound_count; i++) {
		/* After an error the rest are only kept. */
		status = status < 0 ? status : review(fleet, &fleet->outbound[i], err);
		if (status <= 0)
			fleet->outbound[kept++] = fleet->outbound[i];
	}
	fleet->outbound_count = kept;
	return MIN(status, 0);
}

/* The broker may have lost its queues. */
void outbound_reconnect(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->outbound_count; i++) {
		fleet->outbound[i].offer_at = 0;
		fleet->outbound[i].hosted_at = clock_now();
	}
}
