/* The member's thread, its connection over time, and how it stands. */
#include "daemon/fleet/fleet.h"

#include <sodium.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/engine/job_changes.h"
#include "daemon/engine/prometheus.h"
#include "daemon/fleet/inbound.h"
#include "daemon/fleet/intake.h"
#include "daemon/fleet/log_reader.h"
#include "daemon/fleet/log_writer.h"
#include "daemon/fleet/outbound.h"
#include "daemon/fleet/presence.h"
#include "daemon/workers/devices.h"

#define TICK_SECONDS 0.1
#define RETRY_SECONDS 0.5
#define HELLO_SECONDS 0.2
#define DELIVERIES_PER_TURN 256
#define USUAL_MAX_BYTES ((size_t)1 << 20)

extern const struct fleet_hooks placement_hooks;

static void drop_unread(struct fleet *fleet)
{
	while (fleet->unread) {
		autofree struct delivery *delivery = fleet->unread;

		fleet->unread = delivery->next;
	}
	fleet->unread_end = &fleet->unread;
	fleet->unread_count = 0;
}

/* Each commit waits for the disk, so a busy log is applied in batches. */
static int read_if_due(struct fleet *fleet, struct error *err)
{
	int status;

	if (!fleet->unread || (clock_now() < fleet->read_at && !intake_awaits_log(fleet) &&
			       fleet->unread_count < DELIVERIES_PER_TURN))
		return 0;
	fleet->read_at = clock_now() + TICK_SECONDS;
	status = log_reader_apply(fleet, fleet->unread, err);
	drop_unread(fleet);
	return status;
}

/* Returns 1 if there may be more. */
static int receive(struct fleet *fleet, struct error *err)
{
	int more = 1;

	for (size_t i = 0; i < DELIVERIES_PER_TURN && more > 0; i++) {
		autofree struct delivery *delivery = NULL;

		more = bus_receive(fleet->bus, &delivery, err);
		if (more <= 0)
			break;
		if (delivery->kind == DELIVERY_LOG) {
			*fleet->unread_end = delivery;
			fleet->unread_end = &STEAL(delivery)->next;
			fleet->unread_count++;
		} else if ((delivery->kind == DELIVERY_JOB ? intake_receive : presence_hear)(
				   fleet, delivery, err) < 0) {
			return failure(err);
		}
	}
	return more >= 0 && read_if_due(fleet, err) < 0 ? failure(err) : more;
}

static int join(struct fleet *fleet, struct error *err)
{
	if (bus_connect(fleet->bus, err) < 0)
		return failure(err);
	fleet->max_bytes = bus_max_bytes(fleet->bus);
	if (inbound_reconnect(fleet, err) < 0 || log_reader_open(fleet, err) < 0 ||
	    presence_say_hello(fleet, err) < 0)
		return failure(err);
	roster_extend(fleet->roster);
	outbound_reconnect(fleet);
	fleet->connections++;
	fleet->linked_at = clock_now();
	fleet->is_connected = true;
	return 0;
}

/* The log gets a line for each new cause, and not for each try. */
static void note_problem(struct fleet *fleet, const struct error *problem)
{
	bool is_news;

	pthread_mutex_lock(&fleet->mutex);
	is_news = !streq(fleet->problem.message, problem->message);
	fleet->problem = *problem;
	pthread_mutex_unlock(&fleet->mutex);
	if (is_news && *problem->message)
		log_warning("cut off from the fleet at %s: %s", fleet->url.data, problem->message);
	else if (is_news)
		log_info("in the fleet at %s, as %s", fleet->url.data, fleet->host);
}

static void disconnect(struct fleet *fleet, const struct error *problem)
{
	note_problem(fleet, problem);
	if (atomic_exchange(&fleet->is_connected, false))
		fleet->linked_at = clock_now();
	fleet->has_tried = true;
	drop_unread(fleet);
	bus_disconnect(fleet->bus);
}

/* Returns 1 if there is more to do at once. */
static int take_turn(struct fleet *fleet, struct error *err)
{
	int more = fleet->is_connected ? receive(fleet, err) : 0;

	if (more < 0 || outbound_tend(fleet, err) < 0 || inbound_stop_unwanted(fleet, err) < 0)
		return failure(err);
	if (!fleet->is_connected)
		return 0;
	if (presence_keep(fleet, err) < 0 || log_reader_refill(fleet, err) < 0 ||
	    log_writer_send(fleet, false, err) < 0 || intake_tend(fleet, err) < 0)
		return failure(err);
	if (clock_now() > fleet->linked_at + HELLO_SECONDS) {
		fleet->has_tried = true;
		note_problem(fleet, &(struct error){ 0 });
	}
	return more;
}

/* It wakes for every job's progress, and for every message that arrives. */
static void *run(void *context)
{
	struct fleet *fleet = context;
	struct job_changes *changes = fleet->engine->job_changes;
	double retry_at = 0;
	struct error err;
	unsigned seen;
	int status;

	do {
		seen = job_changes_count(changes);
		status = !fleet->is_connected && clock_now() >= retry_at ? join(fleet, &err) : 0;
		if (status == 0)
			status = take_turn(fleet, &err);
		if (status < 0) {
			disconnect(fleet, &err);
			/* So that a whole fleet does not try again at once. */
			retry_at = clock_now() +
				   RETRY_SECONDS * (1 + randombytes_uniform(100) / 100.0);
		}
	} while (job_changes_await(changes, seen, status > 0 ? 0 : TICK_SECONDS));
	return NULL;
}

static int begin_sharing(struct txn *txn, void *context)
{
	struct fleet *fleet = context;
	char host_name[MAX_HOST_NAME + 1] = "";
	struct digest member;

	gethostname(host_name, sizeof(host_name) - 1);
	snprintf(fleet->host, sizeof(fleet->host), "%s",
		 fleet->settings->name			  ? fleet->settings->name
		 : *host_name && is_plain_word(host_name) ? host_name
							  : "unnamed");
	if (sharing_begin(txn, host_name, &member) < 0)
		return failure(txn->err);
	fleet->member = digest_hex(&member);
	return 0;
}

int fleet_start(struct engine *engine, struct error *err)
{
	const struct fleet_settings *settings = &engine->settings->fleet;
	struct fleet *fleet = xmalloc(sizeof(*fleet));

	*fleet = (struct fleet){ .engine = engine,
				 .settings = settings,
				 .roster = roster_new(),
				 .mutex = PTHREAD_MUTEX_INITIALIZER,
				 .problem = { ERR_FAILED, "it has not answered yet" },
				 .max_bytes = USUAL_MAX_BYTES,
				 .linked_at = clock_now(),
				 .unread_end = &fleet->unread };
	engine->fleet = fleet;
	engine->fleet_hooks = &placement_hooks;
	text_add_without_passwords(&fleet->url, settings->url);
	if (store_write(engine->store, begin_sharing, fleet, err) < 0 ||
	    bus_new(settings, fleet->member.string, engine->job_changes, &fleet->bus, err) < 0)
		return failure(err);
	fleet->has_thread = true;
	errno = pthread_create(&fleet->thread, NULL, run, fleet);
	if (errno) {
		fleet->has_thread = false;
		return fail_errno(err, "cannot start a thread");
	}
	/* So that as a rule, a daemon that is ready knows the others and is known to them. */
	fleet_await_first_try(fleet);
	return 0;
}

void fleet_leave(struct fleet *fleet)
{
	struct error err;

	if (!fleet || !fleet->has_thread)
		return;
	pthread_join(fleet->thread, NULL);
	fleet->has_thread = false;
	if (fleet->is_connected &&
	    (log_writer_send(fleet, true, &err) < 0 ||
	     inbound_give_back_unstarted(fleet, &err) < 0 || presence_say_goodbye(fleet, &err) < 0))
		log_warning("the fleet was not told that this host leaves: %s", err.message);
	bus_disconnect(fleet->bus);
}

void fleet_free(struct fleet *fleet)
{
	if (!fleet)
		return;
	drop_unread(fleet);
	inbound_free(fleet);
	free(fleet->outbound);
	bus_free(fleet->bus);
	roster_free(fleet->roster);
	text_free(&fleet->url);
	free(fleet);
}

int fleet_check_link(struct fleet *fleet, struct error *err)
{
	return fleet_require_link(fleet, err);
}

static size_t count_devices(struct fleet *fleet, struct selector selector)
{
	return fleet && fleet->is_connected ? roster_count(fleet->roster, &selector) : 0;
}

size_t fleet_count_peers(struct fleet *fleet, const struct device *device)
{
	bool is_offered = fleet && devices_offers(fleet->engine->devices, device);
	const struct digest_hex queue = queue_of(device, is_offered ? SAME_SETUP : SAME_MODEL);

	return count_devices(fleet, (struct selector){ .queue = queue.string });
}

size_t fleet_count_for_target(struct fleet *fleet, const struct target *target)
{
	return count_devices(fleet, (struct selector){ .target = target });
}

static int count_unsent(struct fleet *fleet, struct bookmark *bookmark, size_t *count,
			struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(fleet->engine->store, &txn, err) < 0 || bookmark_get(&txn, bookmark) < 0)
		return failure(err);
	return sharing_count(&txn, bookmark->echoed, count);
}

int fleet_describe(struct fleet *fleet, json_t **out, struct error *err)
{
	struct error problem;
	bool is_connected = fleet_check_link(fleet, &problem) == 0;
	autojson *hosts = json_array();
	struct bookmark bookmark;
	size_t unsent;

	if (count_unsent(fleet, &bookmark, &unsent, err) < 0)
		return failure(err);
	if (is_connected)
		roster_list(fleet->roster, hosts);
	*out = json_pack("{s:s, s:s, s:s, s:b, s:o, s:I, s:I, s:I, s:O}", "url", fleet->url.data,
			 "name", fleet->host, "member", fleet->member.string, "connected",
			 is_connected, "problem",
			 is_connected ? json_null() : json_text(problem.message), "position",
			 (json_int_t)bookmark.position, "backlog", (json_int_t)fleet->backlog,
			 "unsent", (json_int_t)unsent, "hosts", hosts);
	return 0;
}

int fleet_add_metrics(struct fleet *fleet, struct text *page, struct error *err)
{
	static const char *const metrics[COUNTER_COUNT][2] = {
		{ "autotuned_fleet_sent_messages_total", "Messages added to the fleet's log." },
		{ "autotuned_fleet_sent_bytes_total", "Their bytes." },
		{ "autotuned_fleet_read_messages_total", "Messages read from the fleet's log." },
		{ "autotuned_fleet_read_bytes_total", "Their bytes." },
		{ "autotuned_fleet_read_trials_total", "Trials in them that the store lacked." },
		{ "autotuned_fleet_refused_messages_total", "Messages refused as bad input." },
		{ "autotuned_fleet_jobs_total", "Jobs taken from the fleet's queues." },
		{ "autotuned_fleet_takeovers_total", "Those that another host had begun." },
	};
	struct bookmark bookmark;
	size_t unsent;

	if (count_unsent(fleet, &bookmark, &unsent, err) < 0)
		return failure(err);
	prometheus_add_single(page, "autotuned_fleet_connected", "gauge",
			      "1 while the broker can be reached.", fleet->is_connected);
	prometheus_add_single(page, "autotuned_fleet_hosts", "gauge",
			      "Other members that are known to be there.",
			      fleet->is_connected ? (double)roster_size(fleet->roster) : 0);
	prometheus_add_single(page, "autotuned_fleet_backlog_messages", "gauge",
			      "Messages in the log that have yet to be read.",
			      (double)fleet->backlog);
	prometheus_add_single(page, "autotuned_fleet_unsent_entries", "gauge",
			      "Trials and other records that have yet to reach the log.",
			      (double)unsent);
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		prometheus_add_single(page, metrics[i][0], "counter", metrics[i][1],
				      (double)fleet->counters[i]);
	return 0;
}
