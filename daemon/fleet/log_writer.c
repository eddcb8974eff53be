#include "daemon/fleet/log_writer.h"

#include "base/clock.h"
#include "base/log.h"
#include "daemon/fleet/inbound.h"

/* Every message goes to every member, so in a large fleet each gathers more before it sends. */
#define MESSAGES_PER_SECOND 100.0
#define WANTED_MESSAGE_BYTES ((size_t)64 << 10)

/* A message in the making. */
struct draft {
	json_t *entries, *reports;
	json_t *series;	   /* of the last entry that had one */
	uint64_t last;	   /* of our last entry */
	uint64_t searched; /* of the last in the journal that was looked at */
	size_t bytes;
};

static struct draft draft_new(const struct fleet *fleet)
{
	return (struct draft){ json_array(), json_array(), NULL, fleet->sent, fleet->searched, 0 };
}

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
	int status = entries_read(list, &checked, err);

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
	json_array_append(draft->entries, entry);
	return 0;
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
	fleet->counters[COUNTER_MESSAGES_SENT]++;
	fleet->counters[COUNTER_BYTES_SENT] += message.length;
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
	CLEANUP(draft_free) struct draft draft = draft_new(fleet);
	autotxn txn = { 0 };
	int has_ended, is_full;

	if (store_read(fleet->engine->store, &txn, err) < 0 ||
	    (has_ended = inbound_add_reports(fleet, &txn, draft.reports)) < 0)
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
	return is_full ? 1 : inbound_confirm_reports(fleet, err);
}

/* A long journal goes out in many turns, so that the rest of the member's work goes on. */
int log_writer_send(struct fleet *fleet, bool is_urgent, struct error *err)
{
	double until = clock_now() + heartbeat_seconds(fleet) / 2;
	int more;

	while ((more = send_some(fleet, is_urgent, err)) > 0 && clock_now() < until)
		continue;
	return MIN(more, 0);
}

int log_writer_report(struct fleet *fleet, const struct job_report *report, struct error *err)
{
	CLEANUP(draft_free) struct draft draft = draft_new(fleet);

	json_array_append_new(draft.reports, job_report_to_json(report));
	return send_draft(fleet, &draft, err);
}
