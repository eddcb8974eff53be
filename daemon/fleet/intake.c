#include "daemon/fleet/intake.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/fleet/inbound.h"
#include "daemon/fleet/log_writer.h"
#include "daemon/jobs/run_queue.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/submission.h"
#include "store/records/tasks.h"

/* After an outage the broker hands out every job again, so their hosts must get back first. */
#define RECONNECT_SECONDS 1.5

struct inquiry {
	const char *device;
	bool is_busy;
};

static void note_if_busy(const struct run_queue *queue, void *context)
{
	struct inquiry *inquiry = context;
	size_t jobs = queue->running.count + run_queue_count_waiting(queue);

	inquiry->is_busy |= jobs > 0 && streq(queue->name, inquiry->device);
}

/* This host's own jobs go first. */
static bool is_idle(struct fleet *fleet, const struct device *device)
{
	struct inquiry inquiry = { device->id, scheduler_is_paused(fleet->engine->scheduler) };

	for (const struct inbound_job *job = fleet->inbound_jobs; job; job = job->next)
		inquiry.is_busy |= streq(job->device->id, device->id);
	scheduler_each_queue(fleet->engine->scheduler, note_if_busy, &inquiry);
	return !inquiry.is_busy;
}

static const struct device *idle_device_of(struct fleet *fleet, const char *queue)
{
	for (size_t i = 0; i < fleet->offered_count; i++)
		if (selector_fits(&(struct selector){ .queue = queue }, fleet->offered[i]) &&
		    is_idle(fleet, fleet->offered[i]))
			return fleet->offered[i];
	return NULL;
}

int intake_receive(struct fleet *fleet, const struct delivery *delivery, struct error *err)
{
	CLEANUP(offer_free) struct offer offer = { 0 };
	const struct device *device;
	struct inbound_job *job = fleet->inbound_jobs;

	if (offer_read(delivery->data, delivery->size, &offer, err) < 0)
		return fleet_refuse(fleet, "a job", err) < 0
			       ? failure(err)
			       : bus_answer(fleet->bus, delivery->receipt, ACK_DONE, err);
	while (job && !streq(job->offer.job_id, offer.job_id))
		job = job->next;
	if (job) {
		memcpy(job->receipt, delivery->receipt, sizeof(job->receipt));
		return 0;
	}
	device = idle_device_of(fleet, delivery->queue.string);
	if (!device)
		return bus_answer(fleet->bus, delivery->receipt, ACK_GIVE_BACK, err);
	job = xmalloc(sizeof(*job));
	*job = (struct inbound_job){ .next = fleet->inbound_jobs,
				     .offer = offer,
				     .device = device,
				     .renew_at = clock_now() + heartbeat_seconds(fleet) };
	offer = (struct offer){ 0 };
	memcpy(job->receipt, delivery->receipt, sizeof(job->receipt));
	fleet->inbound_jobs = job;
	return log_writer_send(fleet, true, err) < 0 ? failure(err)
						     : bus_log_end(fleet->bus, &job->awaited, err);
}

bool intake_awaits_log(const struct fleet *fleet)
{
	for (const struct inbound_job *job = fleet->inbound_jobs; job; job = job->next)
		if (!job->id)
			return true;
	return false;
}

/* Takes over @status. */
static int end_at_once(struct fleet *fleet, struct inbound_job *job, enum job_state state,
		       json_t *status, struct error *err)
{
	autojson *owned = status;
	const struct job_report report = inbound_report(job, state, owned);

	if (log_writer_report(fleet, &report, err) < 0)
		return failure(err);
	return inbound_release(fleet, job, ACK_DONE, err);
}

static int fail_for_lost_hosts(struct fleet *fleet, struct inbound_job *job, struct error *err)
{
	autotext hosts = { 0 };
	json_t *host;
	size_t i;

	json_array_foreach(job->lost, i, host)
		text_add_item(&hosts, json_string_value(host));
	error_set(
		err, ERR_FAILED,
		"the job keeps killing hosts: %zu died or were cut off while they ran it (%s); its "
		"finished trials are kept",
		json_array_size(job->lost), text_string(&hosts));
	return end_at_once(fleet, job, JOB_FAILED, error_to_json(err), err);
}

/* The sender's request, for the device that it has come to. */
static int make_request(const struct inbound_job *job, json_t **out, struct error *err)
{
	struct job_spec spec;

	if (job_spec_from_json(job->offer.request, &spec, err) < 0)
		return failure(err);
	spec.words.device = job->device->id;
	spec.words.target_text = NULL;
	spec.words.target_object = NULL;
	spec.recording = NULL;
	spec.detach = true;
	*out = job_spec_to_json(&spec);
	return 0;
}

/* A task that came by name could be one that a user of this host has stored. */
static int check_submission(struct submission *submission, struct error *err)
{
	const struct job_plan *plan = &submission->plan;
	int status = submission_check(submission, err);
	const struct shared_task *shared = plan->resolved.shared;

	/* This goes before any other error, which could quote that user's task. */
	if (shared &&
	    (shared->task->is_external || (plan->spec.words.task_name && !shared->built_in)))
		return fail_input(err, "the fleet runs only built-in tasks and those sent whole");
	/* The task is its sender's to share. */
	submission->task = NULL;
	return status;
}

/* The fleet hears of an attempt before it begins, in case the job kills this host. */
static int start(struct fleet *fleet, struct inbound_job *job, const struct outbound_note *note,
		 struct error *err)
{
	autojson *request = NULL;
	autosubmission submission = { .engine = fleet->engine,
				      .caller.uid = NO_OWNER,
				      .must_stay = true };
	int status;

	job->told = inbound_report(job, JOB_RUNNING, json_object());
	if (bus_hold(fleet->bus, job->offer.job_id, err) < 0 ||
	    log_writer_report(fleet, &job->told, err) < 0)
		return failure(err);
	status = make_request(job, &request, err);
	submission.request = request;
	if (status < 0 || check_submission(&submission, err) < 0) {
		log_warning("a job from %s is refused: %s", job->offer.host, err->message);
		error_prefix(err, "on %s", fleet->host);
		return end_at_once(fleet, job, JOB_FAILED, error_to_json(err), err);
	}
	submission.job.elapsed = note->elapsed;
	submission.job.fleet = (struct job_fleet){ .id = job->offer.job_id,
						   .from = job->offer.host,
						   .member = job->offer.member,
						   .inherited = note->tried };
	if (submission_queue(&submission, err) < 0)
		return failure(err);
	job->id = submission.job.id;
	fleet->counters[COUNTER_JOBS_TAKEN]++;
	fleet->counters[COUNTER_TAKEOVERS] += job->attempt > 1;
	log_info("job %" PRIu64 " is attempt %" PRId64 " at a job from %s", job->id, job->attempt,
		 job->offer.host);
	return 0;
}

static int admit(struct fleet *fleet, struct inbound_job *job, struct error *err)
{
	autonote note = { 0 };
	int is_held;

	if (inbound_read_note(fleet, job, &note, err) < 0)
		return failure(err);
	job->attempt = note.attempt + 1;
	job->lost = note.lost ? json_copy(note.lost) : json_array();
	/* Its sender may have missed the end, if the broker lost it. */
	if (note.ending)
		return end_at_once(fleet, job, note.state, json_incref(note.ending), err);
	is_held = bus_is_held(fleet->bus, job->offer.job_id, err);
	if (is_held != 0)
		return is_held < 0 ? is_held : inbound_release(fleet, job, ACK_LATER, err);
	if (note.is_withdrawn)
		return end_at_once(fleet, job, JOB_CANCELLED, json_object(), err);
	if (note.state == JOB_RUNNING)
		json_array_append_new(job->lost, json_string(note.host));
	return json_array_size(job->lost) >= fleet->settings->attempts
		       ? fail_for_lost_hosts(fleet, job, err)
		       : start(fleet, job, &note, err);
}

static int ask_for_jobs(struct fleet *fleet, struct error *err)
{
	if (fleet->backlog > 0 ||
	    (fleet->connections > 1 && clock_now() < fleet->linked_at + RECONNECT_SECONDS))
		return 0;
	for (size_t i = 0; i < fleet->offered_count; i++) {
		if (!is_idle(fleet, fleet->offered[i]))
			continue;
		for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
			if (bus_ask_for_job(fleet->bus,
					    queue_of(fleet->offered[i], likeness).string, err) < 0)
				return failure(err);
	}
	return 0;
}

int intake_tend(struct fleet *fleet, struct error *err)
{
	for (struct inbound_job *job = fleet->inbound_jobs, *next; job; job = next) {
		next = job->next;
		if (clock_now() >= job->renew_at) {
			job->renew_at = clock_now() + heartbeat_seconds(fleet);
			if (bus_answer(fleet->bus, job->receipt, ACK_WORKING, err) < 0)
				return failure(err);
		}
		if (!job->id && fleet->bookmark.position >= job->awaited &&
		    admit(fleet, job, err) < 0)
			return failure(err);
	}
	return ask_for_jobs(fleet, err);
}
