#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/fleet/member.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/query/catalog.h"
#include "store/replication/received.h"

/* Every message goes to every member, so in a large fleet each gathers more before it sends. */
#define MESSAGES_PER_SECOND 100.0
#define WANTED_MESSAGE_BYTES ((size_t)64 << 10)
/* Long enough for those who made the missing entries to connect, and begin to send them. */
#define REFILL_SECONDS 3

static int start_over(struct txn *txn, void *context)
{
	(void)context;
	return bookmark_put(txn, &(struct bookmark){ 0 }) < 0 ? failure(txn->err)
							      : received_mark_missing(txn);
}

/* Members take turns at random, so that as a rule only one sends each entry. */
static void put_off_refill(struct fleet *fleet)
{
	uint32_t tenths = randombytes_uniform(10 * ((uint32_t)roster_size(fleet->roster) + 1));

	fleet->refill_at = clock_now() + REFILL_SECONDS + tenths / 10.0;
}

/* Goes back to the stored bookmark, and so sends again whatever has not been seen in the log. */
static int load_bookmark(struct fleet *fleet, struct error *err)
{
	autotxn txn = { 0 };
	int may_be_missing;

	if (store_read(fleet->engine->store, &txn, err) < 0 ||
	    bookmark_get(&txn, &fleet->bookmark) < 0 ||
	    (may_be_missing = received_may_be_missing(&txn)) < 0)
		return failure(err);
	txn_end(&txn);
	fleet->sent = fleet->searched = fleet->bookmark.echoed;
	fleet->refill_at = INFINITY;
	if (may_be_missing)
		put_off_refill(fleet);
	return bus_log_end(fleet->bus, &fleet->sent_after, err);
}

int relay_open(struct fleet *fleet, struct error *err)
{
	const struct bookmark *bookmark = &fleet->bookmark;
	int is_same_log;

	if (load_bookmark(fleet, err) < 0 ||
	    (is_same_log = bus_log_has(fleet->bus, bookmark->position, bookmark->hash, err)) < 0)
		return failure(err);
	if (!is_same_log) {
		log_warning(
			"the fleet's log has lost messages, so this host reads it from the start "
			"and sends its trials again");
		if (store_write(fleet->engine->store, start_over, NULL, err) < 0 ||
		    load_bookmark(fleet, err) < 0)
			return failure(err);
	}
	fleet->backlog = fleet->sent_after - MIN(fleet->sent_after, bookmark->position);
	return bus_log_follow(fleet->bus, bookmark->position, err);
}

static int adopt_missing(struct txn *txn, void *context)
{
	(void)context;
	return received_adopt_missing(txn);
}

int relay_refill(struct fleet *fleet, struct error *err)
{
	if (clock_now() < fleet->refill_at || fleet->bookmark.position < fleet->sent_after)
		return 0;
	return store_write(fleet->engine->store, adopt_missing, NULL, err) < 0
		       ? failure(err)
		       : load_bookmark(fleet, err);
}

struct reading {
	struct bulletin *bulletins; /* those that passed the checks */
	size_t count, capacity;
	struct bookmark bookmark;
	uint64_t trials;
	bool has_missing_entries;
};

static void reading_free(struct reading *reading)
{
	for (size_t i = 0; i < reading->count; i++)
		bulletin_free(&reading->bulletins[i]);
	free(reading->bulletins);
}

/* Only the daemon knows which names are reserved. */
static int check_tasks(struct fleet *fleet, const struct bulletin *bulletin, struct error *err)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(bulletin->json, "entries"), i, entry) {
		json_t *bundle = json_object_get(entry, "task");
		autoshared *shared = NULL;

		if (json_is_object(bundle) &&
		    catalog_by_bundle(fleet->engine->catalog, bundle, &shared, err) < 0)
			return failure(err);
	}
	return 0;
}

static int gather(struct fleet *fleet, struct reading *reading, const struct delivery *delivery,
		  struct error *err)
{
	CLEANUP(bulletin_free) struct bulletin bulletin = { 0 };
	struct bookmark *bookmark = &reading->bookmark;
	char what[48];

	if (delivery->position > bookmark->position + 1)
		log_warning("messages %" PRIu64 " to %" PRIu64 " have left the fleet's log unread",
			    bookmark->position + 1, delivery->position - 1);
	bookmark->position = delivery->position;
	bookmark->hash = bus_hash(delivery->data, delivery->size);
	snprintf(what, sizeof(what), "message %" PRIu64, delivery->position);
	if (bulletin_read(delivery->data, delivery->size, &bulletin, err) < 0 ||
	    check_tasks(fleet, &bulletin, err) < 0)
		return fleet_refuse(fleet, what, err);
	/* An earlier message in our name may be from a past that a restored store has forgotten. */
	if (streq(bulletin.member, fleet->member.string) &&
	    delivery->position > fleet->sent_after && (uint64_t)bulletin.after <= bookmark->echoed)
		bookmark->echoed = MAX(bookmark->echoed, (uint64_t)bulletin.last);
	if (!array_reserve(&reading->bulletins, &reading->capacity, reading->count,
			   sizeof(bulletin)))
		return fail_memory(err);
	reading->bulletins[reading->count++] = bulletin;
	bulletin = (struct bulletin){ 0 };
	return 0;
}

static int apply(struct txn *txn, void *context)
{
	struct reading *reading = context;
	json_t *report;
	size_t j;

	reading->trials = 0;
	for (size_t i = 0; i < reading->count; i++) {
		const struct bulletin *bulletin = &reading->bulletins[i];
		int were_missing;

		if (entries_apply(txn, bulletin->entries, &reading->trials) < 0 ||
		    (were_missing = received_note(txn, bulletin->entries)) < 0)
			return failure(txn->err);
		reading->has_missing_entries |= were_missing;
		json_array_foreach(bulletin->reports, j, report)
			if (sent_hear(txn, bulletin, report) < 0)
				return failure(txn->err);
	}
	return bookmark_put(txn, &reading->bookmark);
}

int relay_read(struct fleet *fleet, const struct delivery *first, struct error *err)
{
	CLEANUP(reading_free) struct reading reading = { .bookmark = fleet->bookmark };

	for (const struct delivery *delivery = first; delivery; delivery = delivery->next)
		if (gather(fleet, &reading, delivery, err) < 0)
			return failure(err);
	if (store_write(fleet->engine->store, apply, &reading, err) < 0)
		return failure(err);
	fleet->bookmark = reading.bookmark;
	if (reading.has_missing_entries)
		put_off_refill(fleet);
	fleet->tallies[TALLY_TRIALS_READ] += reading.trials;
	for (const struct delivery *delivery = first; delivery; delivery = delivery->next) {
		fleet->backlog = delivery->backlog;
		fleet->tallies[TALLY_MESSAGES_READ]++;
		fleet->tallies[TALLY_BYTES_READ] += delivery->size;
	}
	scheduler_announce(fleet->engine->scheduler);
	return 0;
}

/* A bulletin in the making. */
struct draft {
	json_t *entries, *reports;
	json_t *series;	   /* of the last entry that had one */
	uint64_t last;	   /* of our last entry */
	uint64_t searched; /* of the last in the journal that was looked at */
	size_t bytes;
};

static void draft_free(struct draft *draft)
{
	json_decref(draft->entries);
	json_decref(draft->reports);
	json_decref(draft->series);
}

/* One that the others would refuse must not take the rest of its message with it. */
static int check_entry(const struct fleet *fleet, json_t *entry, size_t bytes, struct error *err)
{
	autojson *list = json_pack("[O]", entry);
	struct entries *checked = NULL;
	int status = list ? entries_read(list, &checked, err) : fail_memory(err);

	entries_free(checked);
	if (status == 0 && bytes + ENVELOPE_BYTES > fleet->max_bytes)
		return fail(err, ERR_TOO_LARGE, "its %zu bytes are over the broker's max_payload",
			    bytes);
	return status;
}

static int add_entry(const struct fleet *fleet, struct draft *draft, json_t *entry, size_t bytes,
		     struct error *err)
{
	const char *task = json_get_string(json_object_get(entry, "task"), "name");
	json_t *series = json_object_get(entry, "series");

	if (check_entry(fleet, entry, bytes, err) < 0) {
		if (err->kind == ERR_FAILED)
			return failure(err);
		log_warning("%s %s is not shared with the fleet: %s",
			    series ? "a record of" : "the task",
			    series ? json_get_string(series, "task") : task, err->message);
		return 0;
	}
	if (series && json_equal(series, draft->series)) {
		json_object_del(entry, "series");
	} else if (series) {
		json_decref(draft->series);
		draft->series = json_incref(series);
	}
	draft->bytes += json_dumpb(entry, NULL, 0, JSON_COMPACT) + 1;
	return json_push(draft->entries, json_incref(entry), err);
}

/* Returns 1 if it is full. */
static int add_entries(const struct fleet *fleet, struct txn *txn, struct draft *draft)
{
	size_t room = MIN(WANTED_MESSAGE_BYTES, fleet->max_bytes / 2);

	for (;;) {
		uint64_t number = draft->searched;
		autojson *entry = NULL;
		int found = sharing_next(txn, &number, &entry);
		size_t bytes = found > 0 ? json_dumpb(entry, NULL, 0, JSON_COMPACT) : 0;

		if (found >= 0 && draft->bytes > 0 && draft->bytes + bytes > room)
			return 1;
		draft->searched = number;
		/* One large entry leaves no room for reports. */
		if (found <= 0)
			return found < 0 ? found : draft->bytes > room;
		draft->last = number;
		if (add_entry(fleet, draft, entry, bytes, txn->err) < 0)
			return failure(txn->err);
	}
}

static int send_draft(struct fleet *fleet, const struct draft *draft, struct error *err)
{
	autotext message = { 0 };

	text_add_message(&message, fleet,
			 json_pack("{s:I, s:I, s:O, s:O}", "after", (json_int_t)fleet->sent, "last",
				   (json_int_t)draft->last, "entries", draft->entries, "reports",
				   draft->reports));
	if (bus_log_append(fleet->bus, &message, err) < 0)
		return failure(err);
	fleet->sent = draft->last;
	fleet->searched = draft->searched;
	fleet->send_at = clock_now() + (double)roster_size(fleet->roster) / MESSAGES_PER_SECOND;
	fleet->tallies[TALLY_MESSAGES_SENT]++;
	fleet->tallies[TALLY_BYTES_SENT] += message.length;
	return 0;
}

/* So that the entries of others are looked at once, and not whenever ours are sought or counted. */
static void pass_over(struct fleet *fleet, uint64_t searched)
{
	fleet->searched = searched;
	if (fleet->bookmark.echoed == fleet->sent)
		fleet->bookmark.echoed = fleet->sent = searched;
}

/* One read gives both, so a report never comes before the trials that it speaks of. */
static int send_some(struct fleet *fleet, bool is_urgent, struct error *err)
{
	CLEANUP(draft_free)
	struct draft draft = { json_array(), json_array(), NULL, fleet->sent, fleet->searched, 0 };
	autotxn txn = { 0 };
	int has_ended, is_full;

	if (store_read(fleet->engine->store, &txn, err) < 0 ||
	    (has_ended = guests_report(fleet, &txn, draft.reports)) < 0)
		return failure(err);
	if (!is_urgent && !has_ended && clock_now() < fleet->send_at)
		return 0;
	if ((is_full = add_entries(fleet, &txn, &draft)) < 0)
		return failure(err);
	txn_end(&txn);
	if (is_full)
		json_array_clear(draft.reports);
	if (draft.last == fleet->sent && json_array_size(draft.reports) == 0) {
		pass_over(fleet, draft.searched);
		return 0;
	}
	if (send_draft(fleet, &draft, err) < 0)
		return failure(err);
	if (is_full)
		fleet->send_at = 0;
	return is_full ? 1 : guests_confirm(fleet, err);
}

/* A long journal goes out in many turns, so that the rest of the member's work goes on. */
int relay_send(struct fleet *fleet, bool is_urgent, struct error *err)
{
	double until = clock_now() + fleet_pulse(fleet) / 2;
	int more;

	while ((more = send_some(fleet, is_urgent, err)) > 0 && clock_now() < until)
		continue;
	return MIN(more, 0);
}

int relay_report(struct fleet *fleet, json_t *report, struct error *err)
{
	CLEANUP(draft_free)
	struct draft draft = { json_array(), json_pack("[o]", report), NULL,
			       fleet->sent,  fleet->searched,	       0 };

	return send_draft(fleet, &draft, err);
}
