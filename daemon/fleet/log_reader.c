#include "daemon/fleet/log_reader.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/engine/job_changes.h"
#include "daemon/fleet/outbound.h"
#include "daemon/query/catalog.h"
#include "store/replication/received.h"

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

int log_reader_open(struct fleet *fleet, struct error *err)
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

int log_reader_refill(struct fleet *fleet, struct error *err)
{
	if (clock_now() < fleet->refill_at || fleet->bookmark.position < fleet->sent_after)
		return 0;
	return store_write(fleet->engine->store, adopt_missing, NULL, err) < 0
		       ? failure(err)
		       : load_bookmark(fleet, err);
}

struct reading {
	struct log_message *messages; /* those that passed the checks */
	size_t count, capacity;
	struct bookmark bookmark;
	uint64_t trials;
	bool has_missing_entries;
};

static void reading_free(struct reading *reading)
{
	for (size_t i = 0; i < reading->count; i++)
		log_message_free(&reading->messages[i]);
	free(reading->messages);
}

/* Only the daemon knows which names are reserved. */
static int check_tasks(struct fleet *fleet, const struct log_message *message, struct error *err)
{
	json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(message->json, "entries"), i, entry) {
		json_t *definition = json_object_get(entry, "task");
		autoshared *shared = NULL;

		if (json_is_object(definition) &&
		    catalog_by_definition(fleet->engine->catalog, definition, &shared, err) < 0)
			return failure(err);
	}
	return 0;
}

static int gather(struct fleet *fleet, struct reading *reading, const struct delivery *delivery,
		  struct error *err)
{
	CLEANUP(log_message_free) struct log_message message = { 0 };
	struct bookmark *bookmark = &reading->bookmark;
	char what[48];

	if (delivery->position > bookmark->position + 1)
		log_warning("messages %" PRIu64 " to %" PRIu64 " have left the fleet's log unread",
			    bookmark->position + 1, delivery->position - 1);
	bookmark->position = delivery->position;
	bookmark->hash = bus_hash(delivery->data, delivery->size);
	snprintf(what, sizeof(what), "message %" PRIu64, delivery->position);
	if (log_message_read(delivery->data, delivery->size, &message, err) < 0 ||
	    check_tasks(fleet, &message, err) < 0)
		return fleet_refuse(fleet, what, err);
	/* An earlier message in our name may be from a past that a restored store has forgotten. */
	if (streq(message.member, fleet->member.string) && delivery->position > fleet->sent_after &&
	    (uint64_t)message.after <= bookmark->echoed)
		bookmark->echoed = MAX(bookmark->echoed, (uint64_t)message.last);
	array_grow(&reading->messages, &reading->capacity, reading->count, sizeof(message));
	reading->messages[reading->count++] = message;
	message = (struct log_message){ 0 };
	return 0;
}

static int apply(struct txn *txn, void *context)
{
	struct reading *reading = context;

	reading->trials = 0;
	for (size_t i = 0; i < reading->count; i++) {
		const struct log_message *message = &reading->messages[i];
		int were_missing;

		if (entries_apply(txn, message->entries, &reading->trials) < 0 ||
		    (were_missing = received_note(txn, message->entries)) < 0)
			return failure(txn->err);
		reading->has_missing_entries |= were_missing;
		for (size_t j = 0; j < message->report_count; j++)
			if (outbound_apply_report(txn, message, &message->reports[j]) < 0)
				return failure(txn->err);
	}
	return bookmark_put(txn, &reading->bookmark);
}

int log_reader_apply(struct fleet *fleet, const struct delivery *first, struct error *err)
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
	fleet->counters[COUNTER_TRIALS_READ] += reading.trials;
	for (const struct delivery *delivery = first; delivery; delivery = delivery->next) {
		fleet->backlog = delivery->backlog;
		fleet->counters[COUNTER_MESSAGES_READ]++;
		fleet->counters[COUNTER_BYTES_READ] += delivery->size;
	}
	job_changes_announce(fleet->engine->job_changes);
	return 0;
}
