#include "protocol/trial.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define SMALLEST_FIGURE 1e-100

static const char *const status_names[] = {
	"ok", "compile", "launch", "crash", "timeout", "wrong"
};
static const char *const cache_names[] = { "cold", "warm", "model", "any" };

const char *trial_status_name(enum trial_status status)
{
	return status_names[status];
}

int trial_status_parse(const char *name, enum trial_status *out, struct error *err)
{
	int found = name_index(status_names, ARRAY_SIZE(status_names), name);

	if (found < 0)
		return fail_input(
			err,
			"status must be ok, compile, launch, crash, timeout or wrong, not '%s'",
			name);
	*out = (enum trial_status)found;
	return 0;
}

const char *cache_mode_name(enum cache_mode mode)
{
	return cache_names[mode];
}

int cache_mode_parse(const char *name, enum cache_mode *out, struct error *err)
{
	int found = name_index(cache_names, CACHE_ANY, name);

	if (found < 0)
		return fail_input(err, "cache must be cold, warm or model, not '%s'", name);
	*out = (enum cache_mode)found;
	return 0;
}

/* Figures at or below zero map to below all positive ones, which keep their ratios. */
double outcome_absolute_score(const struct outcome *outcome, enum goal goal)
{
	double size = fmin(fmax(fabs(outcome->figure), SMALLEST_FIGURE), 1 / SMALLEST_FIGURE);
	double rising = outcome->figure >= 0 ? size : SMALLEST_FIGURE * SMALLEST_FIGURE / size;

	if (!outcome->has_figure)
		return outcome->seconds;
	return goal == GOAL_MAXIMISE ? 1 / rising : rising;
}

void outcome_fail(struct outcome *outcome, enum trial_status status, const char *format, ...)
{
	va_list args;

	*outcome = (struct outcome){ .status = status };
	va_start(args, format);
	vsnprintf(outcome->reason, sizeof(outcome->reason), format, args);
	va_end(args);
}

json_t *interval_to_json(struct interval interval)
{
	return interval_is_set(interval) ? json_pack("[f, f]", interval.low, interval.high)
					 : json_null();
}

struct interval interval_from_json(const json_t *json)
{
	const struct interval read = { json_number_value(json_array_get(json, 0)),
				       json_number_value(json_array_get(json, 1)) };

	return json_array_size(json) == 2 && read.low > 0 && read.low <= read.high
		       ? read
		       : (struct interval){ 0 };
}

json_t *outcome_to_json(const struct outcome *outcome)
{
	const char *status = trial_status_name(outcome->status);
	json_t *reported = outcome->reported ? json_true() : NULL;

	if (outcome->status != TRIAL_OK)
		return json_pack("{s:s, s:n, s:o, s:o*}", "status", status, "seconds", "reason",
				 json_text(outcome->reason), "reported", reported);
	return json_pack(
		"{s:s, s:o, s:o*, s:o*, s:f, s:i, s:i, s:o*, s:o*, s:o*, s:o*}", "status", status,
		"seconds", outcome->has_figure ? json_null() : json_real(outcome->seconds),
		"figure", outcome->has_figure ? json_real(outcome->figure) : NULL, "ratio",
		outcome->reported && outcome->ratio == 0 ? NULL : json_real(outcome->ratio),
		"spread", outcome->spread, "samples", (int)outcome->samples, "rounds",
		(int)outcome->rounds, "contended", outcome->contended ? json_true() : NULL,
		"disturbed", outcome->disturbed ? json_true() : NULL, "varies",
		outcome->varies ? json_true() : NULL, "reported", reported);
}

int outcome_from_json(const json_t *json, struct outcome *out, struct error *err)
{
	int status =
		name_index(status_names, ARRAY_SIZE(status_names), json_get_string(json, "status"));

	if (status < 0)
		return fail(err, ERR_FAILED, "a trial has no valid status");
	outcome_fail(out, (enum trial_status)status, "%s", json_get_string(json, "reason"));
	out->seconds = json_get_number(json, "seconds");
	out->ratio = json_get_number(json, "ratio");
	out->spread = json_get_number(json, "spread");
	out->samples = (unsigned)json_get_integer(json, "samples");
	out->rounds = (unsigned)json_get_integer(json, "rounds");
	out->contended = json_get_bool(json, "contended");
	out->disturbed = json_get_bool(json, "disturbed");
	out->varies = json_get_bool(json, "varies");
	out->reported = json_get_bool(json, "reported");
	out->has_figure = json_is_number(json_object_get(json, "figure"));
	out->figure = json_get_number(json, "figure");
	if (out->samples > 0 && !out->reported && !(out->seconds > 0 && out->ratio > 0))
		return fail(err, ERR_FAILED, "a trial has no valid time");
	return 0;
}
