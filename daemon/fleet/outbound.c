#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/fleet/member.h"
#include "daemon/jobs/job.h"
#include "daemon/jobs/scheduler.h"
#include "store/records/tasks.h"
#include "store/replication/outbound_jobs.h"

#define REVIEW_SECONDS 0.25
/* In units of takeover_after: long enough for a host to boot. */
#define PATIENCE_FOR_HOSTS 20

struct sent_job {
	struct sent_job *next;
	uint64_t id;
	double offer_at;
	double hosted_at;    /* when a device that could run it was last known */
	double cancelled_at; /* or 0 */
};

/* As for a local job, a stored task is replaced only by one that has been seen to work. */
static int keep_task(struct txn *txn, const json_t *status)
{
	autojson *request = NULL;
	autotask *task = NULL;
	json_t *bundle;
	int result;

	if (jobs_get_request(txn, (uint64_t)json_get_integer(status, "id"), &request) < 0)
		return failure(txn->err);
	bundle = json_object_get(request, "task");
	if (!json_is_object(bundle) || json_object_get(status, TASK_OWNER_FIELD))
		return 0;
	if (task_parse(bundle, &task, txn->err) < 0)
		return failure(txn->err);
	result = tasks_put(txn, task, (uint32_t)json_get_integer(status, "owner"), true);
	if (result < 0)
		return result == ERR_FORBIDDEN ? 0 : result;
	return sharing_add_task(txn, task->name, task->backend);
}

/* Its sender did not ask for that, so an admin of the host did. */
static int explain_cancel(json_t *changes, const char *host, struct error *err)
{
	const char *other = json_get_string(changes, "warning");

	return json_put(changes, "warning",
			json_sprintf("an admin of %s cancelled the job there%s%s", host,
				     *other ? "; " : "", other),
			err);
}

static int update_job(struct txn *txn, uint64_t id, const char *host, json_t *report)
{
	autojson *changes = json_copy(json_object_get(report, "status"));
	const char *state = json_get_string(report, "state");
	autojson *status = NULL;
	int found = jobs_get(txn, id, &status);

	if (found < 0 || job_has_ended(status) || !job_is_sent(status))
		return found == ERR_NOT_FOUND ? 0 : found;
	if (json_is_object(json_object_get(changes, "leader")) &&
	    !json_is_object(json_object_get(status, "leader")) && keep_task(txn, status) < 0)
		return failure(txn->err);
	if (streq(state, "cancelled") && !json_get_bool(status, "cancel_requested") &&
	    explain_cancel(changes, host, txn->err) < 0)
		return failure(txn->err);
	if (json_put(changes, "host", json_string(host), txn->err) < 0 ||
	    json_put(changes, "lost_hosts", json_incref(json_object_get(report, "lost")),
		     txn->err) < 0 ||
	    json_put(changes, "state", json_string(state), txn->err) < 0)
		return failure(txn->err);
	return report_is_final(report) ? job_end(txn, id, state, changes)
				       : jobs_update(txn, id, changes);
}

/* The latest attempt speaks for an errand, but any attempt may end it. */
int sent_hear(struct txn *txn, const struct bulletin *bulletin, json_t *report)
{
	const char *errand = json_get_string(report, "errand");
	json_t *status = json_object_get(report, "status");
	bool is_final = report_is_final(report);
	autojson *note = NULL;

	if (errand_get(txn, errand, &note) < 0)
		return failure(txn->err);
	if (json_get_bool(note, "is_over") ||
	    (!is_final && json_get_integer(report, "attempt") < json_get_integer(note, "attempt")))
		return 0;
	if (errand_update(txn, errand,
			  json_pack("{s:O, s:O, s:O, s:s, s:s, s:O*, s:b, s:O*}", "attempt",
				    json_object_get(report, "attempt"), "state",
				    json_object_get(report, "state"), "lost",
				    json_object_get(report, "lost"), "member", bulletin->member,
				    "host", bulletin->host, "elapsed",
				    json_object_get(status, "elapsed"), "is_over", is_final,
				    "ending", is_final ? status : NULL)) < 0)
		return failure(txn->err);
	return update_job(txn, (uint64_t)json_get_integer(note, "job"), bulletin->host, report);
}

struct change {
	uint64_t id;
	json_t *fields;
	const char *ending; /* its last state, or NULL if it goes on */
	bool withdraws;
};

static int write_change(struct txn *txn, void *context)
{
	const struct change *change = context;
	autojson *status = NULL;

	if (jobs_get(txn, change->id, &status) < 0)
		return failure(txn->err);
	if (job_has_ended(status))
		return 0;
	/* Without the broker, no member would tell us of our own withdrawal. */
	if (change->withdraws &&
	    (job_withdraw(txn, status) < 0 ||
	     errand_update(txn, job_errand(status),
			   json_pack("{s:b, s:b}", "is_withdrawn", true, "is_over", true)) < 0))
		return failure(txn->err);
	return change->ending ? job_end(txn, change->id, change->ending, change->fields)
			      : jobs_update(txn, change->id, change->fields);
}

/* Takes over its fields. */
static int make_change(struct fleet *fleet, struct change change, struct error *err)
{
	autojson *fields = change.fields;

	if (!fields)
		return fail_memory(err);
	if (store_write(fleet->engine->store, write_change, &change, err) < 0)
		return failure(err);
	scheduler_announce(fleet->engine->scheduler);
	return 0;
}

static int give_up(struct fleet *fleet, uint64_t id, struct error *err)
{
	log_info("job %" PRIu64 " failed: %s", id, err->message);
	return make_change(fleet, (struct change){ id, error_to_json(err), "failed", true }, err);
}

/* A job that this host can run itself does not wait for the broker to come back. */
static int recall(struct fleet *fleet, uint64_t id, const char *home, struct error *err)
{
	log_info("job %" PRIu64 " goes on here, without the fleet", id);
	return make_change(fleet,
			   (struct change){ id,
					    json_pack("{s:n, s:n, s:s, s:s}", "fleet", "host",
						      "device", home, "state", "queued"),
					    NULL, true },
			   err);
}

/* For a job that has waited for any device of its kind. */
static int choose_queue(struct fleet *fleet, uint64_t id, json_t *route, struct error *err)
{
	const char *wanted = json_get_string(route, "target");
	struct selector selector = { .device = json_get_string(route, "device") };
	CLEANUP(device_freep) struct device *chosen = NULL;
	const struct device *device = NULL;
	autotarget *target = NULL;
	autojson *json = NULL;

	if (*wanted && target_parse(wanted, &target, err) < 0)
		return failure(err);
	selector.target = target;
	json = roster_choose(fleet->roster, &selector);
	if (json && device_from_json(json, &chosen, err) < 0)
		return failure(err);
	device = chosen;
	for (size_t i = 0; i < fleet->offered_count && !device; i++)
		device = selector_fits(&selector, fleet->offered[i]) ? fleet->offered[i] : NULL;
	if (!device)
		return 0;
	if (json_put(route, "queue", json_string(selector_queue(&selector, device).string), err) <
	    0)
		return failure(err);
	return make_change(fleet, (struct change){ .id = id, json_pack("{s:O}", "fleet", route) },
			   err);
}

static int offer(struct fleet *fleet, struct sent_job *job, const json_t *route, struct error *err)
{
	const char *errand = json_get_string(route, "errand");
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
			 json_pack("{s:s, s:O}", "errand", errand, "request", request));
	status = bus_offer(fleet->bus, json_get_string(route, "queue"), errand, &message, err);
	/* Again later, in case a host has taken it and its word of that was lost or refused. */
	if (status == 0)
		job->offer_at = clock_now() + PATIENCE_FOR_HOSTS * fleet->settings->takeover_after;
	return status == ERR_TOO_LARGE ? give_up(fleet, job->id, err) : status;
}

static bool has_host(struct fleet *fleet, const char *queue)
{
	const struct selector selector = { .queue = queue };

	for (size_t i = 0; i < fleet->offered_count; i++)
		if (selector_fits(&selector, fleet->offered[i]))
			return true;
	return roster_count(fleet->roster, &selector) > 0;
}

/* Shows a job whose host has gone as queued, and fails it if no other comes. */
static int watch_hosts(struct fleet *fleet, struct sent_job *job, const json_t *status,
		       const json_t *note, struct error *err)
{
	double cancel = PATIENCE_FOR_HOSTS * fleet->settings->takeover_after;
	const json_t *route = json_object_get(status, "fleet");
	const char *member = json_get_string(note, "member"), *host = json_get_string(note, "host");

	if (streq(json_get_string(status, "state"), "running") &&
	    !streq(member, fleet->member.string) && !roster_has(fleet->roster, member))
		return make_change(
			fleet,
			(struct change){ .id = job->id, json_pack("{s:s}", "state", "queued") },
			err);
	if (json_get_bool(route, "wait") || has_host(fleet, json_get_string(route, "queue")))
		job->hosted_at = clock_now();
	if (clock_now() < job->hosted_at + cancel)
		return 0;
	error_set(err, ERR_FAILED, "for %s, no host of the fleet has offered a device for it%s%s",
		  duration_format(cancel).string, *host ? "; it last ran on " : "", host);
	return give_up(fleet, job->id, err);
}

/* Its host winds it up and reports. If that takes long, the host is taken to be gone. */
static int watch_cancel(struct fleet *fleet, struct sent_job *job, struct error *err)
{
	if (job->cancelled_at == 0)
		job->cancelled_at = clock_now();
	if (fleet->is_connected &&
	    clock_now() < job->cancelled_at + fleet->settings->takeover_after)
		return 0;
	return make_change(fleet, (struct change){ job->id, json_object(), "cancelled", true },
			   err);
}

static int steer(struct fleet *fleet, struct sent_job *job, const json_t *status,
		 const json_t *note, struct error *err)
{
	json_t *route = json_object_get(status, "fleet");
	const char *home = json_get_string(route, "home");

	if (json_get_bool(status, "cancel_requested"))
		return watch_cancel(fleet, job, err);
	if (!fleet->is_connected)
		return *home && clock_now() > fleet->linked_at + fleet->settings->takeover_after
			       ? recall(fleet, job->id, home, err)
			       : 0;
	if (!*json_get_string(route, "queue") && choose_queue(fleet, job->id, route, err) < 0)
		return failure(err);
	if (!*json_get_string(route, "queue"))
		return 0;
	if (clock_now() >= job->offer_at)
		return offer(fleet, job, route, err);
	return fleet->backlog > 0 ? 0 : watch_hosts(fleet, job, status, note, err);
}

/* 1 once the job is no longer one that was sent out. */
static int review(struct fleet *fleet, struct sent_job *job, struct error *err)
{
	struct scheduler *scheduler = fleet->engine->scheduler;
	autojson *status = NULL;
	autojson *note = NULL;
	autotxn txn = { 0 };
	int found = store_read(fleet->engine->store, &txn, err);

	if (found == 0)
		found = jobs_get(&txn, job->id, &status);
	if (found < 0 && found != ERR_NOT_FOUND)
		return found;
	if (found == 0 && job_is_sent(status) && !job_has_ended(status)) {
		if (errand_get(&txn, job_errand(status), &note) < 0)
			return failure(err);
		txn_end(&txn);
		return steer(fleet, job, status, note, err);
	}
	txn_end(&txn);
	scheduler_forget(scheduler, job->id);
	return scheduler_adopt(scheduler, job->id, err) < 0 ? failure(err) : 1;
}

static int find_new(struct fleet *fleet, struct sent_job **end, struct error *err)
{
	uint64_t id = fleet->last_seen_job;
	autotxn txn = { 0 };
	int more = store_read(fleet->engine->store, &txn, err);

	for (; more >= 0 && (more = jobs_next_queued(&txn, &id)) > 0; fleet->last_seen_job = id) {
		autojson *status = NULL;

		if (jobs_get(&txn, id, &status) < 0)
			return failure(err);
		if (!job_is_sent(status))
			continue;
		*end = malloc(sizeof(**end));
		if (!*end)
			return fail_memory(err);
		**end = (struct sent_job){ .id = id, .hosted_at = clock_now() };
		end = &(*end)->next;
	}
	return more;
}

/* New ones are seen to at once. */
int sent_tend(struct fleet *fleet, struct error *err)
{
	struct sent_job **link = &fleet->sent_jobs;

	while (*link)
		link = &(*link)->next;
	if (find_new(fleet, link, err) < 0)
		return failure(err);
	if (clock_now() >= fleet->review_at) {
		fleet->review_at = clock_now() + REVIEW_SECONDS;
		link = &fleet->sent_jobs;
	}
	while (*link) {
		struct sent_job *job = *link;
		int is_over = review(fleet, job, err);

		if (is_over < 0)
			return is_over;
		if (is_over) {
			*link = job->next;
			free(job);
		} else {
			link = &job->next;
		}
	}
	return 0;
}

/* The broker may have lost its queues. */
void sent_reconnect(struct fleet *fleet)
{
	for (struct sent_job *job = fleet->sent_jobs; job; job = job->next) {
		job->offer_at = 0;
		job->hosted_at = clock_now();
	}
}

void sent_free(struct fleet *fleet)
{
	while (fleet->sent_jobs) {
		autofree struct sent_job *job = fleet->sent_jobs;

		fleet->sent_jobs = job->next;
	}
}
