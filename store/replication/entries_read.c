#include "store/records/outbound_jobs.h"
#include "store/records/verdict.h"
#include "store/replication/entry.h"
#include "task/load/load.h"

/* Such records are stored as they come, and so must be as plain as our own. */
static int check_flat(const char *what, json_t *object, const char *except, struct error *err)
{
	struct value value;
	const char *name;
	json_t *json;

	json_object_foreach(object, name, json)
		if (!streq(name, except) && !json_is_null(json) && !value_from_json(json, &value) &&
		    !(streq(name, "speedup_interval") && interval_is_set(interval_from_json(json))))
			return fail_input(err, "%s: \"%s\" must be a single value", what, name);
	return 0;
}

static int check_config_holder(const char *what, json_t *json, struct error *err)
{
	if (!json_is_object(json_object_get(json, "config")))
		return fail_input(err, "%s must be an object with a config", what);
	return check_flat(what, json, "config", err) < 0
		       ? failure(err)
		       : check_flat("config", json_object_get(json, "config"), "", err);
}

static int read_series(struct record_reader *reader, json_t *json, struct record *out,
		       struct error *err)
{
	autojson *rest = json_copy(json);

	json_object_del(rest, "id");
	if (record_read_series(reader, rest, out, err) < 0 ||
	    digest_parse("id", json_get_string(json, "id"), &out->series.id, err) < 0 ||
	    check_flat("shape", json_object_get(json, "shape"), "", err) < 0)
		return fail_at(err, "series");
	return 0;
}

static int read_trial(struct record_reader *reader, json_t *trial, struct stored_trial *stored,
		      struct record *out, struct error *err)
{
	const json_t *fleet_job = json_object_get(trial, "errand");
	autojson *result = record_copy_result(trial);

	if (check_config_holder("a trial", trial, err) < 0 ||
	    (fleet_job && outbound_check_id(json_get_string(trial, "errand"), err) < 0) ||
	    stored_trial_from_json(trial, stored, err) < 0)
		return failure(err);
	if (stored->outcome.status != TRIAL_OK)
		return 0;
	json_object_del(result, "playoff");
	return record_read_result(reader, result, out, err);
}

static int check_playoff(struct record_reader *reader, const struct entry *entry, struct error *err)
{
	json_t *places = NULL, *standings = NULL, *json;
	struct record scratch = entry->record;
	int64_t job, time;
	const struct field fields[] = {
		{ "places", FIELD_ARRAY, &places, REQUIRED },
		{ "standings", FIELD_ARRAY, &standings, REQUIRED },
		{ "job", FIELD_INTEGER, &job, OPTIONAL },
		{ "time", FIELD_INTEGER, &time, OPTIONAL },
	};
	size_t i;

	if (json_read_fields(entry->body, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (json_object_size(entry->body) != ARRAY_SIZE(fields))
		return fail_input(err, "a play-off has places, standings, a job and a time");
	json_array_foreach(places, i, json) {
		autostored_trial place = { 0 };

		if (read_trial(reader, json, &place, &scratch, err) < 0)
			return fail_at(err, "places[%zu]", i);
	}
	json_array_foreach(standings, i, json)
		if (check_config_holder("it", json, err) < 0 ||
		    record_read_result(reader, json, &scratch, err) < 0)
			return fail_at(err, "standings[%zu]", i);
	return 0;
}

/* The store's check reads tasks with the scanner, which has the lower limit on nesting. */
static int read_task(struct entry *entry, struct error *err)
{
	autopyjson json = { 0 };
	autotext text = { 0 };

	text_add_json(&text, entry->body, JSON_COMPACT);
	if (pyjson_parse(&json, text.data, err) < 0)
		return failure(err);
	return task_parse(entry->body, &entry->task, err);
}

static int read_body(struct record_reader *reader, struct entry *entry, struct error *err)
{
	if (entry->kind <= ENTRY_PLAYOFF && !entry->record.target)
		return fail_input(err, "\"series\" is missing");
	switch (entry->kind) {
	case ENTRY_TRIAL:
		return read_trial(reader, entry->body, &entry->trial, &entry->record, err);
	case ENTRY_PLAYOFF:
		return check_playoff(reader, entry, err);
	case ENTRY_TASK:
		return read_task(entry, err);
	case ENTRY_WITHDRAWAL:
		entry->withdrawn_job = json_string_value(entry->body);
		return outbound_check_id(entry->withdrawn_job ? entry->withdrawn_job : "", err);
	case ENTRY_VERDICT:
		return verdict_key(entry->body, &(struct key){ 0 }, err);
	default:
		return 0;
	}
}

static int read_entry(struct record_reader *reader, json_t *json, struct entry *out,
		      struct error *err)
{
	json_t *series = NULL, *bodies[ENTRY_KIND_COUNT] = { NULL };
	int64_t number = 0;
	struct field fields[2 + ENTRY_KIND_COUNT] = {
		{ "number", FIELD_INTEGER, &number, REQUIRED },
		{ "series", FIELD_OBJECT, &series, OPTIONAL },
	};
	size_t kinds = 0;

	for (size_t i = 0; i < ENTRY_KIND_COUNT; i++)
		fields[2 + i] =
			(struct field){ entry_kind_names[i], FIELD_ANY, &bodies[i], OPTIONAL };
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    (series && read_series(reader, series, &out->record, err) < 0))
		return failure(err);
	if (number < 1)
		return fail_input(err, "its number is impossible");
	out->number = (uint64_t)number;
	for (size_t i = 0; i < ENTRY_KIND_COUNT; i++) {
		if (bodies[i]) {
			out->kind = (enum entry_kind)i;
			out->body = bodies[i];
			kinds++;
		}
	}
	if (kinds != 1)
		return fail_input(err, "it must be of exactly one kind");
	return read_body(reader, out, err) < 0 ? fail_at(err, "%s", entry_kind_names[out->kind])
					       : 0;
}

DEFINE_CLEANUP(struct entries, entries_free)

int entries_read(json_t *list, struct entries **out, struct error *err)
{
	CLEANUP(entries_freep)
	struct entries *entries =
		calloc(1, sizeof(*entries) + json_array_size(list) * sizeof(struct entry));
	json_t *json;
	size_t i;

	/* The sender sets the size. */
	if (!entries)
		return fail_memory(err);
	entries->list = json_incref(list);
	json_array_foreach(list, i, json) {
		struct entry *entry = &entries->items[entries->count++];

		if (i > 0)
			entry->record = entry[-1].record;
		entry->record.rank = (struct rank){ .tier = TIER_TRIAL };
		if (read_entry(&entries->reader, json, entry, err) < 0)
			return fail_at(err, "entries[%zu]", i);
	}
	*out = STEAL(entries);
	return 0;
}

void entries_free(struct entries *entries)
{
	if (!entries)
		return;
	for (size_t i = 0; i < entries->count; i++) {
		stored_trial_free(&entries->items[i].trial);
		task_free(entries->items[i].task);
	}
	record_reader_free(&entries->reader);
	json_decref(entries->list);
	free(entries);
}
