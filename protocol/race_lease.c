#include "protocol/race_lease.h"

#include <math.h>

/* Wide enough for any clock, and narrow enough for every ratio to be finite. */
#define SHORTEST_TIME 1e-12
#define LONGEST_TIME 1e9
#define MAX_NOTE_BYTES 65536

static const char *const step_names[] = { "prepare", "time", "check" };

json_t *race_lease_to_json(const struct race_lease *lease)
{
	json_t *order = json_array();

	for (size_t i = 0; i < lease->run_count; i++)
		json_array_append_new(order, json_integer(lease->order[i]));
	return json_pack("{s:s, s:s, s:O, s:o, s:O*, s:O*, s:o?}", "id", lease->id, "step",
			 step_names[lease->step], "configs", lease->configs, "order", order, "keep",
			 lease->keep, "shape", lease->shape, "seconds",
			 isfinite(lease->seconds) ? json_real(lease->seconds) : NULL);
}

int race_lease_from_json(json_t *json, struct race_lease *out, struct error *err)
{
	const char *step_name = NULL;
	json_t *order = NULL, *position;
	const struct field fields[] = {
		{ "id", FIELD_STRING, &out->id, REQUIRED },
		{ "step", FIELD_STRING, &step_name, REQUIRED },
		{ "configs", FIELD_ARRAY, &out->configs, REQUIRED },
		{ "order", FIELD_ARRAY, &order, REQUIRED },
		{ "keep", FIELD_ARRAY, &out->keep, OPTIONAL },
		{ "shape", FIELD_OBJECT, &out->shape, OPTIONAL },
		{ "seconds", FIELD_NUMBER, &out->seconds, OPTIONAL },
	};
	size_t i;
	int step;

	*out = (struct race_lease){ .seconds = INFINITY };
	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), err) < 0)
		return fail_at(err, "the daemon's lease");
	step = name_index(step_names, ARRAY_SIZE(step_names), step_name);
	if (step < 0 || json_array_size(order) > MAX_LEASE_RUNS)
		return fail(err, ERR_FAILED, "the daemon's lease is of a later release");
	out->step = (enum lease_step)step;
	json_array_foreach(order, i, position)
		out->order[out->run_count++] = (uint8_t)json_integer_value(position);
	return 0;
}

json_t *race_report_to_json(const struct race_report *report)
{
	const struct outcome *failure = &report->failure;
	bool has_failed = failure->status != TRIAL_OK;
	json_t *results = json_array();

	for (size_t i = 0; i < report->count; i++)
		json_array_append_new(results, json_real(report->results[i]));
	return json_pack("{s:o, s:s, s:o*, s:O*}", "results", results, "status",
			 trial_status_name(failure->status), "reason",
			 has_failed ? json_text(failure->reason) : NULL, "note", report->note);
}

static int read_results(const json_t *results, enum goal goal, struct race_report *out,
			struct error *err)
{
	json_t *result;
	size_t i;

	if (json_array_size(results) > MAX_LEASE_RUNS)
		return fail_input(err, "\"results\" has more entries than any lease has runs");
	json_array_foreach(results, i, result) {
		if (!json_is_number(result))
			return fail_input(err, "results[%zu] must be a number", i);
		if (goal == GOAL_TIME &&
		    reported_time_check("results", json_number_value(result), err) < 0)
			return failure(err);
		out->results[out->count++] = json_number_value(result);
	}
	return 0;
}

int race_report_from_json(json_t *json, enum goal goal, struct race_report *out, struct error *err)
{
	const char *status_name = trial_status_name(TRIAL_OK), *reason = "";
	enum trial_status status;
	json_t *results = NULL;
	const struct field fields[] = {
		{ "results", FIELD_ARRAY, &results, OPTIONAL },
		{ "status", FIELD_STRING, &status_name, OPTIONAL },
		{ "reason", FIELD_STRING, &reason, OPTIONAL },
		{ "note", FIELD_OBJECT, &out->note, OPTIONAL },
	};

	*out = (struct race_report){ 0 };
	if (json_read_fields(json, fields, ARRAY_SIZE(fields), err) < 0 ||
	    trial_status_parse(status_name, &status, err) < 0 ||
	    read_results(results, goal, out, err) < 0 || reported_note_check(out->note, err) < 0)
		return failure(err);
	if (status != TRIAL_OK)
		outcome_fail(&out->failure, status, "%s", *reason ? reason : "no reason was given");
	return 0;
}

int race_report_check(const struct race_report *report, const struct race_lease *lease,
		      struct error *err)
{
	if (lease->step != STEP_TIME)
		return report->count > 0 ? fail_input(err, "a step to %s has no \"results\"",
						      step_names[lease->step])
					 : 0;
	if (report->failure.status == TRIAL_OK ? report->count == lease->run_count
					       : report->count < lease->run_count)
		return 0;
	return fail_input(err,
			  "\"results\" has %zu entries, but needs one for each of the lease's %zu "
			  "runs, or for those before the one that failed",
			  report->count, lease->run_count);
}

int reported_time_check(const char *field, double seconds, struct error *err)
{
	if (seconds >= SHORTEST_TIME && seconds <= LONGEST_TIME)
		return 0;
	return fail_input(err, "\"%s\" must be above zero, from %g to %g, not %g", field,
			  SHORTEST_TIME, LONGEST_TIME, seconds);
}

int reported_note_check(const json_t *note, struct error *err)
{
	if (note && json_dumpb(note, NULL, 0, JSON_COMPACT) > MAX_NOTE_BYTES)
		return fail_input(err, "\"note\" is at most %d bytes", MAX_NOTE_BYTES);
	return 0;
}
