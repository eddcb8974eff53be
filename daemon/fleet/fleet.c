/* The member's thread, and its connection over time. */
#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/fleet/member.h"
#include "daemon/fleet/placement.h"
#include "daemon/jobs/scheduler.h"

#define TICK_SECONDS 0.1
#define RETRY_SECONDS 0.5
#define HELLO_SECONDS 0.2
#define START_SECONDS 1
#define DELIVERIES_PER_TURN 256
#define USUAL_MAX_BYTES ((size_t)1 << 20)

void text_add_message(struct text *text, const struct fleet *fleet, json_t *fields)
{
	autojson *message = json_pack("{s:i, s:s, s:s}", "protocol", FLEET_PROTOCOL, "member",
				      fleet->member.string, "host", fleet->host);

	text->failed |= json_object_update_new(message, fields) < 0;
	text_add_json(text, message, JSON_COMPACT);
}

int fleet_refuse(struct fleet *fleet, const char *what, struct error *err)
{
	if (err->kind == ERR_FAILED || err->kind == ERR_NO_SPACE)
		return failure(err);
	fleet->tallies[TALLY_REFUSED]++;
	log_warning("%s from the fleet is refused: %s", what, err->message);
	return 0;
}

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

	if (!fleet->unread || (clock_now() < fleet->read_at && !guests_await_log(fleet) &&
			       fleet->unread_count < DELIVERIES_PER_TURN))
		return 0;
	fleet->read_at = clock_now() + TICK_SECONDS;
	status = relay_read(fleet, fleet->unread, err);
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
		} else if ((delivery->kind == DELIVERY_JOB ? guests_receive : presence_hear)(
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
	if (guests_reconnect(fleet, err) < 0 || relay_open(fleet, err) < 0 ||
	    presence_say_hello(fleet, err) < 0)
		return failure(err);
	roster_extend(fleet->roster);
	sent_reconnect(fleet);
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

static void part(struct fleet *fleet, const struct error *problem)
{
	note_problem(fleet, problem);
	if (atomic_exchange(&fleet->is_connected, false))
		fleet->linked_at = clock_now();
	fleet->has_looked = true;
	drop_unread(fleet);
	bus_disconnect(fleet->bus);
}

/* Returns 1 if there is more to do at once. */
static int take_turn(struct fleet *fleet, struct error *err)
{
	int more = fleet->is_connected ? receive(fleet, err) : 0;

	if (more < 0 || sent_tend(fleet, err) < 0 || guests_heed_notes(fleet, err) < 0)
		return failure(err);
	if (!fleet->is_connected)
		return 0;
	if (presence_keep(fleet, err) < 0 || relay_refill(fleet, err) < 0 ||
	    relay_send(fleet, false, err) < 0 || guests_tend(fleet, err) < 0)
		return failure(err);
	if (clock_now() > fleet->linked_at + HELLO_SECONDS) {
		fleet->has_looked = true;
		note_problem(fleet, &(struct error){ 0 });
	}
	return more;
}

/* Every job's progress is announced to the scheduler, and so is every message's arrival. */
static void *run(void *context)
{
	struct fleet *fleet = context;
	struct scheduler *scheduler = fleet->engine->scheduler;
	double retry_at = 0;
	struct error err;
	unsigned seen;
	int status;

	do {
		seen = scheduler_changes(scheduler);
		status = !fleet->is_connected && clock_now() >= retry_at ? join(fleet, &err) : 0;
		if (status == 0)
			status = take_turn(fleet, &err);
		if (status < 0) {
			part(fleet, &err);
			/* So that a whole fleet does not come knocking at once. */
			retry_at = clock_now() +
				   RETRY_SECONDS * (1 + randombytes_uniform(100) / 100.0);
		}
	} while (scheduler_await_change(scheduler, seen, status > 0 ? 0 : TICK_SECONDS));
	return NULL;
}

static void wake(void *scheduler)
{
	scheduler_announce(scheduler);
}

static int begin_sharing(struct txn *txn, void *context)
{
	struct fleet *fleet = context;
	char machine[MAX_HOST_NAME + 1] = "";
	struct digest member;

	gethostname(machine, sizeof(machine) - 1);
	snprintf(fleet->host, sizeof(fleet->host), "%s",
		 fleet->settings->name		      ? fleet->settings->name
		 : *machine && is_plain_word(machine) ? machine
						      : "unnamed");
	if (sharing_begin(txn, machine, &member) < 0)
		return failure(txn->err);
	fleet->member = digest_hex(&member);
	return 0;
}

static void await_first_look(const struct fleet *fleet, double seconds)
{
	for (double until = clock_now() + seconds; !fleet->has_looked && clock_now() < until;)
		clock_sleep(0.01);
}

static size_t count_peers(struct fleet *fleet, const struct device *device)
{
	return placement_count_peers(fleet->engine, device);
}

static size_t count_for_target(struct fleet *fleet, const struct target *target)
{
	return fleet_count(fleet, &(struct selector){ .target = target });
}

static const struct fleet_hooks hooks = { count_peers, count_for_target };

int fleet_start(struct engine *engine, struct error *err)
{
	const struct fleet_settings *settings = &engine->settings->fleet;
	struct fleet *fleet;

	fleet = engine->fleet = malloc(sizeof(*fleet));
	if (!fleet)
		return fail_memory(err);
	*fleet = (struct fleet){ .engine = engine,
				 .settings = settings,
				 .roster = roster_new(),
				 .mutex = PTHREAD_MUTEX_INITIALIZER,
				 .problem = { ERR_FAILED, "it has not answered yet" },
				 .max_bytes = USUAL_MAX_BYTES,
				 .linked_at = clock_now(),
				 .unread_end = &fleet->unread };
	engine->fleet_hooks = &hooks;
	text_add_without_passwords(&fleet->url, settings->url);
	if (!fleet->roster || fleet->url.failed)
		return fail_memory(err);
	if (store_write(engine->store, begin_sharing, fleet, err) < 0 ||
	    bus_new(settings, fleet->member.string, wake, engine->scheduler, &fleet->bus, err) < 0)
		return failure(err);
	fleet->has_thread = true;
	errno = pthread_create(&fleet->thread, NULL, run, fleet);
	if (errno) {
		fleet->has_thread = false;
		return fail_errno(err, "cannot start a thread");
	}
	/* So that as a rule, a daemon that is ready knows the others and is known to them. */
	await_first_look(fleet, START_SECONDS);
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
	    (relay_send(fleet, true, &err) < 0 || guests_give_back_unbegun(fleet, &err) < 0 ||
	     presence_say_goodbye(fleet, &err) < 0))
		log_warning("the fleet was not told that this host leaves: %s", err.message);
	bus_disconnect(fleet->bus);
}

void fleet_free(struct fleet *fleet)
{
	if (!fleet)
		return;
	drop_unread(fleet);
	guests_free(fleet);
	sent_free(fleet);
	bus_free(fleet->bus);
	roster_free(fleet->roster);
	text_free(&fleet->url);
	free(fleet);
}

int fleet_check_link(struct fleet *fleet, struct error *err)
{
	await_first_look(fleet, START_SECONDS);
	if (fleet->is_connected)
		return 0;
	pthread_mutex_lock(&fleet->mutex);
	error_set(err, ERR_FAILED, "this host is cut off from the fleet at %s: %s", fleet->url.data,
		  fleet->problem.message);
	pthread_mutex_unlock(&fleet->mutex);
	return ERR_FAILED;
}

size_t fleet_count(struct fleet *fleet, const struct selector *selector)
{
	return fleet->is_connected ? roster_count(fleet->roster, selector) : 0;
}

json_t *fleet_choose(struct fleet *fleet, const struct selector *selector)
{
	struct error ignored;

	return fleet_check_link(fleet, &ignored) == 0 ? roster_choose(fleet->roster, selector)
						      : NULL;
}

int fleet_check_size(struct fleet *fleet, const json_t *request, struct error *err)
{
	size_t size = json_dumpb(request, NULL, 0, JSON_COMPACT) + ENVELOPE_BYTES;

	if (size <= fleet->max_bytes)
		return 0;
	return fail(err, ERR_TOO_LARGE,
		    "with its sources and data, the job takes %zu bytes, and the fleet's broker "
		    "carries at most %zu; raise max_payload there",
		    size, (size_t)fleet->max_bytes);
}
