#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/fleet/member.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/run_queue.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/submission.h"
#include "store/records/tasks.h"
#include "store/replication/outbound_jobs.h"

/* After an outage the broker hands out every job again, so their hosts must get back first. */
#define HOMECOMING_SECONDS 1.5

struct guest {
	struct guest *next;
	struct offer offer;
	const struct device *device;
	char receipt[sizeof(((struct delivery *)NULL)->receipt)];
	double renew_at;
	uint64_t awaited; /* it starts once the log is read this far, with all earlier attempts */
	uint64_t job;	  /* 0 until then */
	int64_t attempt;
	json_t *lost;
	json_t *told, *telling; /* whole reports: the last that the broker has, and the next */
	bool is_stopping;
};

static void dismiss(struct fleet *fleet, struct guest *guest)
{
	struct guest **link = &fleet->guests;

	while (*link != guest)
		link = &(*link)->next;
	*link = guest->next;
	if (guest->offer.errand)
		bus_let_go(fleet->bus, guest->offer.errand);
	offer_free(&guest->offer);
	json_decref(guest->lost);
	json_decref(guest->told);
	json_decref(guest->telling);
	free(guest);
}

void guests_free(struct fleet *fleet)
{
	while (fleet->guests)
		dismiss(fleet, fleet->guests);
}

static int see_off(struct fleet *fleet, struct guest *guest, enum verdict verdict,
		   struct error *err)
{
	int status;

	bus_let_go(fleet->bus, guest->offer.errand);
	status = bus_answer(fleet->bus, guest->receipt, verdict, err);
	dismiss(fleet, guest);
	return status;
}

int guests_give_back_unbegun(struct fleet *fleet, struct error *err)
{
	for (struct guest *guest = fleet->guests, *next; guest; guest = next) {
		next = guest->next;
		if (!guest->job && see_off(fleet, guest, VERDICT_GIVE_BACK, err) < 0)
			return failure(err);
	}
	return 0;
}

int guests_reconnect(struct fleet *fleet, struct error *err)
{
	if (guests_give_back_unbegun(fleet, err) < 0)
		return failure(err);
	for (struct guest *guest = fleet->guests; guest; guest = guest->next) {
		json_decref(STEAL(guest->told));
		/* If the broker has lost its disk, that names another job. A new one comes. */
		guest->receipt[0] = '\0';
		guest->renew_at = 0;
		if (bus_hold(fleet->bus, guest->offer.errand, err) < 0)
			return failure(err);
	}
	return 0;
}

struct inquiry {
	const char *device;
	bool is_busy;
};

static void note_if_busy(const struct run_queue *lane, void *context)
{
	struct inquiry *inquiry = context;
	size_t jobs = lane->running.count + run_queue_count_waiting(lane);

	inquiry->is_busy |= jobs > 0 && streq(lane->name, inquiry->device);
}

/* This host's own jobs go first. */
static bool is_idle(struct fleet *fleet, const struct device *device)
{
	struct inquiry inquiry = { device->id, scheduler_is_paused(fleet->engine->scheduler) };

	for (const struct guest *guest = fleet->guests; guest; guest = guest->next)
		inquiry.is_busy |= guest->device && streq(guest->device->id, device->id);
	scheduler_each_lane(fleet->engine->scheduler, note_if_busy, &inquiry);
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

int guests_receive(struct fleet *fleet, const struct delivery *delivery, struct error *err)
{
	CLEANUP(offer_free) struct offer offer = { 0 };
	const struct device *device;
	struct guest *guest = fleet->guests;

	if (offer_read(delivery->data, delivery->size, &offer, err) < 0)
		return fleet_refuse(fleet, "a job", err) < 0
			       ? failure(err)
			       : bus_answer(fleet->bus, delivery->receipt, VERDICT_DONE, err);
	while (guest && !streq(guest->offer.errand, offer.errand))
		guest = guest->next;
	if (guest) {
		memcpy(guest->receipt, delivery->receipt, sizeof(guest->receipt));
		return 0;
	}
	device = idle_device_of(fleet, delivery->queue.string);
	if (!device)
		return bus_answer(fleet->bus, delivery->receipt, VERDICT_GIVE_BACK, err);
	guest = malloc(sizeof(*guest));
	if (!guest)
		return fail_memory(err);
	*guest = (struct guest){ .next = fleet->guests,
				 .offer = offer,
				 .device = device,
				 .renew_at = clock_now() + fleet_pulse(fleet) };
	offer = (struct offer){ 0 };
	memcpy(guest->receipt, delivery->receipt, sizeof(guest->receipt));
	fleet->guests = guest;
	return relay_send(fleet, true, err) < 0 ? failure(err)
						: bus_log_end(fleet->bus, &guest->awaited, err);
}

bool guests_await_log(const struct fleet *fleet)
{
	for (const struct guest *guest = fleet->guests; guest; guest = guest->next)
		if (!guest->job)
			return true;
	return false;
}

/* Takes over @status. */
static json_t *report_of(const struct guest *guest, const char *state, json_t *status)
{
	return json_pack("{s:s, s:I, s:s, s:O, s:o}", "errand", guest->offer.errand, "attempt",
			 (json_int_t)guest->attempt, "state", state, "lost", guest->lost, "status",
			 status);
}

static int end_at_once(struct fleet *fleet, struct guest *guest, const char *state, json_t *status,
		       struct error *err)
{
	return relay_report(fleet, report_of(guest, state, status), err) < 0
		       ? failure(err)
		       : see_off(fleet, guest, VERDICT_DONE, err);
}

static int fail_as_killer(struct fleet *fleet, struct guest *guest, struct error *err)
{
	autotext hosts = { 0 };
	json_t *host;
	size_t i;

	json_array_foreach(guest->lost, i, host)
		text_add_item(&hosts, json_string_value(host));
	error_set(
		err, ERR_FAILED,
		"the job keeps killing hosts: %zu died or were cut off while they ran it (%s); its "
		"finished trials are kept",
		json_array_size(guest->lost), text_string(&hosts));
	return end_at_once(fleet, guest, "failed", error_to_json(err), err);
}

/* A task that came by name could be one that a user of this host has stored. */
static int read_spec(struct fleet *fleet, const struct guest *guest, struct job_plan *out,
		     struct error *err)
{
	autojson *request = json_copy(guest->offer.request);

	json_object_del(request, "target");
	json_object_del(request, RECORDING_FIELD);
	if (json_put(request, "device", json_string(guest->device->id), err) < 0 ||
	    json_put(request, "detach", json_true(), err) < 0 ||
	    job_plan_read(fleet->engine, request, out, err) < 0)
		return failure(err);
	if (out->method != METHOD_MEASURED ||
	    (!out->resolved.shared->built_in && !json_is_object(json_object_get(request, "task"))))
		return fail_input(err, "the fleet runs only built-in tasks and those sent whole");
	return job_plan_check(out, err);
}

/* The fleet hears of an attempt before it begins, in case it is this host's last act. */
static int begin(struct fleet *fleet, struct guest *guest, const json_t *note, struct error *err)
{
	struct submission submission = { .owner = NO_OWNER };
	autojson *request = NULL;
	autojson *status = NULL;
	autoplan spec = { 0 };

	guest->told = report_of(guest, "running", json_object());
	if (bus_hold(fleet->bus, guest->offer.errand, err) < 0 ||
	    relay_report(fleet, json_incref(guest->told), err) < 0)
		return failure(err);
	if (read_spec(fleet, guest, &spec, err) < 0) {
		log_warning("a job from %s is refused: %s", guest->offer.host, err->message);
		error_prefix(err, "on %s", fleet->host);
		return end_at_once(fleet, guest, "failed", error_to_json(err), err);
	}
	submission.request = request = job_plan_to_request(&spec);
	submission.status = status = submission_status(NO_OWNER, job_plan_to_status(&spec));
	if (!request ||
	    json_object_update_new(status,
				   json_pack("{s:f, s:{s:s, s:s, s:s, s:I}}", "elapsed",
					     json_get_number(note, "elapsed"), "fleet", "errand",
					     guest->offer.errand, "from", guest->offer.host,
					     "member", guest->offer.member, "inherited",
					     (json_int_t)json_get_integer(note, "tried"))) < 0)
		return fail_memory(err);
	if (submission_queue(fleet->engine, &submission, err) < 0)
		return failure(err);
	guest->job = submission.id;
	fleet->tallies[TALLY_JOBS_TAKEN]++;
	fleet->tallies[TALLY_TAKEOVERS] += guest->attempt > 1;
	log_info("job %" PRIu64 " is attempt %" PRId64 " at a job from %s", guest->job,
		 guest->attempt, guest->offer.host);
	return 0;
}

static int read_note(struct fleet *fleet, const struct guest *guest, json_t **note,
		     struct error *err)
{
	autotxn txn = { 0 };

	return store_read(fleet->engine->store, &txn, err) < 0
		       ? failure(err)
		       : errand_get(&txn, guest->offer.errand, note);
}

static int admit(struct fleet *fleet, struct guest *guest, struct error *err)
{
	autojson *note = NULL;
	json_t *ending;
	int is_held;

	if (read_note(fleet, guest, &note, err) < 0)
		return failure(err);
	guest->attempt = json_get_integer(note, "attempt") + 1;
	guest->lost = json_object_get(note, "lost") ? json_copy(json_object_get(note, "lost"))
						    : json_array();
	/* Its sender may have missed the end, if the broker lost it. */
	ending = json_object_get(note, "ending");
	if (ending)
		return end_at_once(fleet, guest, json_get_string(note, "state"),
				   json_incref(ending), err);
	is_held = bus_is_held(fleet->bus, guest->offer.errand, err);
	if (is_held != 0)
		return is_held < 0 ? is_held : see_off(fleet, guest, VERDICT_LATER, err);
	if (json_get_bool(note, "is_withdrawn"))
		return end_at_once(fleet, guest, "cancelled", json_object(), err);
	if (streq(json_get_string(note, "state"), "running") &&
	    json_push(guest->lost, json_string(json_get_string(note, "host")), err) < 0)
		return failure(err);
	return json_array_size(guest->lost) >= fleet->settings->attempts
		       ? fail_as_killer(fleet, guest, err)
		       : begin(fleet, guest, note, err);
}

static int request_cancel(struct txn *txn, void *context)
{
	const struct guest *guest = context;
	autojson *changes = json_pack("{s:b}", "cancel_requested", true);

	return jobs_update(txn, guest->job, changes);
}

/* One that was withdrawn reports its end. One that another host has ended or taken goes quietly. */
static int heed_note(struct fleet *fleet, struct guest *guest, struct error *err)
{
	autojson *note = NULL;
	bool is_lost;

	if (read_note(fleet, guest, &note, err) < 0)
		return failure(err);
	is_lost = json_object_get(note, "ending") ||
		  json_get_integer(note, "attempt") > guest->attempt;
	if (!guest->is_stopping && (is_lost || json_get_bool(note, "is_withdrawn"))) {
		if (store_write(fleet->engine->store, request_cancel, guest, err) < 0 ||
		    scheduler_heed_cancels(fleet->engine->scheduler, err) < 0)
			return failure(err);
		guest->is_stopping = true;
	}
	if (is_lost)
		dismiss(fleet, guest);
	return 0;
}

int guests_heed_notes(struct fleet *fleet, struct error *err)
{
	for (struct guest *guest = fleet->guests, *next; guest; guest = next) {
		next = guest->next;
		if (guest->job && heed_note(fleet, guest, err) < 0)
			return failure(err);
	}
	return 0;
}

static int ask_for_jobs(struct fleet *fleet, struct error *err)
{
	if (fleet->backlog > 0 ||
	    (fleet->connections > 1 && clock_now() < fleet->linked_at + HOMECOMING_SECONDS))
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

int guests_tend(struct fleet *fleet, struct error *err)
{
	for (struct guest *guest = fleet->guests, *next; guest; guest = next) {
		next = guest->next;
		if (clock_now() >= guest->renew_at) {
			guest->renew_at = clock_now() + fleet_pulse(fleet);
			if (bus_answer(fleet->bus, guest->receipt, VERDICT_WORKING, err) < 0)
				return failure(err);
		}
		if (!guest->job && fleet->bookmark.position >= guest->awaited &&
		    admit(fleet, guest, err) < 0)
			return failure(err);
	}
	return ask_for_jobs(fleet, err);
}

/* A job that this host cannot go on with is queued again, and that is not counted as a death. */
static int prepare_report(struct fleet *fleet, struct txn *txn, struct guest *guest)
{
	autojson *status = NULL;

	if (jobs_get(txn, guest->job, &status) < 0)
		return failure(txn->err);
	json_decref(guest->telling);
	return json_give(&guest->telling,
			 report_of(guest,
				   job_has_ended(status) ? json_get_string(status, "state")
				   : fleet->has_thread	 ? "running"
							 : "queued",
				   report_status_of(status)),
			 txn->err);
}

static json_t *news_of(const struct guest *guest)
{
	json_t *news = json_deep_copy(guest->telling), *field;
	const char *name;

	if (!report_is_final(news))
		json_object_foreach(json_object_get(guest->told, "status"), name, field)
			if (json_equal(field,
				       json_object_get(json_object_get(news, "status"), name)))
				json_object_del(json_object_get(news, "status"), name);
	return news;
}

static bool goes_on(const json_t *report)
{
	return streq(json_get_string(report, "state"), "running");
}

int guests_report(struct fleet *fleet, struct txn *txn, json_t *reports)
{
	bool has_ended = false;

	for (struct guest *guest = fleet->guests; guest; guest = guest->next) {
		if (!guest->job)
			continue;
		if (prepare_report(fleet, txn, guest) < 0 ||
		    (!json_equal(guest->telling, guest->told) &&
		     json_push(reports, news_of(guest), txn->err) < 0))
			return failure(txn->err);
		has_ended |= !goes_on(guest->telling);
	}
	return has_ended;
}

int guests_confirm(struct fleet *fleet, struct error *err)
{
	for (struct guest *guest = fleet->guests, *next; guest; guest = next) {
		next = guest->next;
		if (!guest->telling)
			continue;
		json_decref(guest->told);
		guest->told = STEAL(guest->telling);
		if (!goes_on(guest->told) &&
		    see_off(fleet, guest,
			    report_is_final(guest->told) ? VERDICT_DONE : VERDICT_GIVE_BACK,
			    err) < 0)
			return failure(err);
	}
	return 0;
}
