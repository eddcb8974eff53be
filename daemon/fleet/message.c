#include "daemon/fleet/message.h"

#include "base/memory.h"
#include "store/records/outbound_jobs.h"

#define MAX_ANNOUNCEMENT_SECONDS 86400
#define MAX_ATTEMPT 1000000
#define MAX_STATUS_DEPTH 4
/* Every member's numbers follow the highest that it has seen, so one must not use them all up. */
#define MAX_NUMBER (INT64_MAX - INT64_MAX / 32)

static const struct {
	const char *name;
	enum field_type type;
} status_fields[] = {
	{ "device", FIELD_STRING },	 { "setup", FIELD_OBJECT },
	{ "space_size", FIELD_INTEGER }, { "reused", FIELD_INTEGER },
	{ "elapsed", FIELD_NUMBER },	 { "leader", FIELD_OBJECT },
	{ "best", FIELD_OBJECT },	 { "result", FIELD_OBJECT },
	{ "error", FIELD_OBJECT },	 { "warning", FIELD_STRING },
	{ "unconfined", FIELD_STRING },	 { "withdrawn", FIELD_OBJECT },
	{ "default", FIELD_OBJECT },
};

static json_t *reported_part(const json_t *status)
{
	json_t *part = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(status_fields); i++) {
		json_t *field = json_object_get(status, status_fields[i].name);

		if (field)
			json_object_set(part, status_fields[i].name, field);
	}
	return part;
}

json_t *job_report_status_of(const struct job *job)
{
	autojson *status = job_to_json(job);

	return reported_part(status);
}

int job_report_apply(const struct job_report *report, struct job *job, struct error *err)
{
	autojson *status = job_to_json(job);

	json_object_update(status, report->status);
	return job_from_json(status, job, err);
}

json_t *job_report_to_json(const struct job_report *report)
{
	return json_pack("{s:s, s:I, s:s, s:O, s:O}", "errand", report->job_id, "attempt",
			 (json_int_t)report->attempt, "state", job_state_name(report->state),
			 "lost", report->lost, "status", report->status);
}

static int check_host_name(const char *name, struct error *err)
{
	if (name && *name && strlen(name) <= MAX_HOST_NAME && !has_control_character(name))
		return 0;
	return fail_input(err, "a host's name must be one line of 1 to %d bytes", MAX_HOST_NAME);
}

/* Takes the fields that every message has out of the way of @fields. */
static int read_message(const char *bytes, size_t count, json_t **json, const char **member,
			const char **host, const struct field *fields, size_t field_count,
			struct error *err)
{
	autojson *rest = NULL;

	if (json_parse(bytes, count, json, err) < 0)
		return failure(err);
	if (json_get_integer(*json, "protocol") != FLEET_PROTOCOL)
		return fail_input(err, "it is not in version %d of the protocol", FLEET_PROTOCOL);
	*member = json_get_string(*json, "member");
	*host = json_get_string(*json, "host");
	if (outbound_check_id(*member, err) < 0)
		return fail_input(err, "\"member\" must be 32 hexadecimal digits");
	if (check_host_name(*host, err) < 0)
		return failure(err);
	rest = json_copy(*json);
	json_object_del(rest, "protocol");
	json_object_del(rest, "member");
	json_object_del(rest, "host");
	return json_read_fields(rest, fields, field_count, err);
}

static bool is_within_depth(json_t *json, unsigned depth)
{
	const char *name;
	json_t *part;
	size_t i;

	json_object_foreach(json, name, part)
		if (depth == 0 || !is_within_depth(part, depth - 1))
			return false;
	json_array_foreach(json, i, part)
		if (depth == 0 || !is_within_depth(part, depth - 1))
			return false;
	return true;
}

static int read_device(json_t *json, struct device **out, struct error *err)
{
	if (!json_is_object(json) || !is_within_depth(json, 2))
		return fail_input(err, "a device must be a plain object");
	if (device_from_json(json, out, err) < 0)
		return failure(err);
	if (!streq((*out)->backend, target_backend((*out)->target)) ||
	    !backend_kind_of_device((*out)->id) || has_control_character((*out)->id))
		return fail_input(err, "a device's id, back end and target do not agree");
	return 0;
}

int announcement_read(const char *bytes, size_t count, struct announcement *out, struct error *err)
{
	json_t *devices = NULL, *device;
	const struct field fields[] = {
		{ "seconds", FIELD_NUMBER, &out->seconds, REQUIRED },
		{ "hello", FIELD_BOOL, &out->is_hello, OPTIONAL },
		{ "devices", FIELD_ARRAY, &devices, REQUIRED },
	};
	size_t i;

	if (read_message(bytes, count, &out->json, &out->member, &out->host, fields,
			 ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (out->seconds < 0 || out->seconds > MAX_ANNOUNCEMENT_SECONDS)
		return fail_input(err, "\"seconds\" must be from 0 to %d",
				  MAX_ANNOUNCEMENT_SECONDS);
	if (json_array_size(devices) > MAX_HOST_DEVICES)
		return fail_input(err, "a host has at most %d devices", MAX_HOST_DEVICES);
	json_array_foreach(devices, i, device)
		if (read_device(device, &out->devices[out->device_count++], err) < 0)
			return failure(err);
	return 0;
}

void announcement_free(struct announcement *announcement)
{
	for (size_t i = 0; i < announcement->device_count; i++)
		device_free(announcement->devices[i]);
	json_decref(announcement->json);
}

int offer_read(const char *bytes, size_t count, struct offer *out, struct error *err)
{
	const struct field fields[] = {
		{ "errand", FIELD_STRING, &out->job_id, REQUIRED },
		{ "request", FIELD_OBJECT, &out->request, REQUIRED },
	};

	if (read_message(bytes, count, &out->json, &out->member, &out->host, fields,
			 ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	return outbound_check_id(out->job_id, err);
}

void offer_free(struct offer *offer)
{
	json_decref(offer->json);
}

static int check_status(json_t *status, struct error *err)
{
	struct field fields[ARRAY_SIZE(status_fields)];
	autojson *known = reported_part(status);
	union {
		const char *string;
		int64_t integer;
		double number;
		json_t *json;
	} ignored;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = (struct field){ status_fields[i].name, status_fields[i].type, &ignored,
					    OPTIONAL };
	if (json_read_fields(status, fields, ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	if (json_object_size(known) != json_object_size(status) ||
	    !is_within_depth(status, MAX_STATUS_DEPTH) || json_get_number(status, "elapsed") < 0)
		return fail_input(err, "it is no job's status");
	return 0;
}

static int job_report_from_json(json_t *json, struct job_report *out, struct error *err)
{
	const char *state = "";
	const struct field fields[] = {
		{ "errand", FIELD_STRING, &out->job_id, REQUIRED },
		{ "attempt", FIELD_INTEGER, &out->attempt, REQUIRED },
		{ "state", FIELD_STRING, &state, REQUIRED },
		{ "lost", FIELD_ARRAY, &out->lost, REQUIRED },
		{ "status", FIELD_OBJECT, &out->status, REQUIRED },
	};
	json_t *host;
	size_t i;

	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    outbound_check_id(out->job_id, err) < 0 || job_state_parse(state, &out->state, err) < 0)
		return failure(err);
	if (out->attempt < 1 || out->attempt > MAX_ATTEMPT)
		return fail_input(err, "\"attempt\" must be from 1 to %d", MAX_ATTEMPT);
	json_array_foreach(out->lost, i, host)
		if (check_host_name(json_string_value(host), err) < 0)
			return fail_at(err, "lost");
	return check_status(out->status, err) < 0 ? fail_at(err, "status") : 0;
}

/* A number names one record, so no two may have the same. */
static int check_numbers(const struct log_message *message, const json_t *entries,
			 struct error *err)
{
	int64_t previous = message->after;
	bool is_in_order = previous >= 0;
	json_t *entry;
	size_t i;

	if (message->last > MAX_NUMBER)
		return fail_input(err, "its numbers are impossibly high");
	json_array_foreach(entries, i, entry) {
		is_in_order &= json_get_integer(entry, "number") > previous;
		previous = json_get_integer(entry, "number");
	}
	return is_in_order && previous <= message->last
		       ? 0
		       : fail_input(err, "its numbers must rise from \"after\" to \"last\"");
}

int log_message_read(const char *bytes, size_t count, struct log_message *out, struct error *err)
{
	json_t *entries = NULL, *reports = NULL, *report;
	const struct field fields[] = {
		{ "after", FIELD_INTEGER, &out->after, REQUIRED },
		{ "last", FIELD_INTEGER, &out->last, REQUIRED },
		{ "entries", FIELD_ARRAY, &entries, REQUIRED },
		{ "reports", FIELD_ARRAY, &reports, REQUIRED },
	};
	size_t i;

	if (read_message(bytes, count, &out->json, &out->member, &out->host, fields,
			 ARRAY_SIZE(fields), err) < 0)
		return failure(err);
	out->report_count = json_array_size(reports);
	out->reports = xcalloc(out->report_count, sizeof(*out->reports));
	json_array_foreach(reports, i, report)
		if (job_report_from_json(report, &out->reports[i], err) < 0)
			return fail_at(err, "reports[%zu]", i);
	return entries_read(entries, &out->entries, err) < 0 ? failure(err)
							     : check_numbers(out, entries, err);
}

void log_message_free(struct log_message *message)
{
	free(message->reports);
	entries_free(message->entries);
	json_decref(message->json);
}
