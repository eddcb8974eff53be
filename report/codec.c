#include "report/codec.h"

#include <math.h>

/* A new JSON array, with @encode's result for each of @count @items. */
#define ENCODE_LIST(items, count, encode) encode_list(items, count, sizeof(*(items)), encode)

/* Fills @items and @count from the array under @key, by calling @decode(item's JSON, &item, ...).
 */
#define DECODE_LIST(report, json, key, items, count, decode, ...)                     \
	do {                                                                          \
		const json_t *array = json_object_get(json, key);                     \
		(count) = json_array_size(array);                                     \
		(items) = report_alloc(report, count, sizeof(*(items)));              \
		for (size_t i = 0; i < (count); i++)                                  \
			decode(json_array_get(array, i), &(items)[i], ##__VA_ARGS__); \
	} while (0)

static json_t *encode_list(const void *items, size_t count, size_t size,
			   json_t *(*encode)(const void *item))
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, encode((const char *)items + i * size));
	return array;
}

static size_t get_count(const json_t *object, const char *key)
{
	return (size_t)json_get_integer(object, key);
}

/* The reverse of json_real() under "o?", which gives null for NaN. */
static double number_or_nan(const json_t *json)
{
	return json_is_number(json) ? json_number_value(json) : NAN;
}

static enum trial_status get_status(const json_t *object)
{
	enum trial_status status = TRIAL_CRASH;

	trial_status_parse(json_get_string(object, "status"), &status, &(struct error){ 0 });
	return status;
}

static json_t *summary_to_json(const void *item)
{
	const struct series_summary *series = item;

	return json_pack("{s:s, s:s, s:O, s:s, s:s, s:s, s:s, s:s, s:s*, s:s, s:I}", "task",
			 series->task, "backend", series->backend, "shape", series->shape, "target",
			 series->target, "compiler", series->compiler, "driver", series->driver,
			 "method", series->method, "origin", series->origin, "package",
			 series->package, "machine", series->machine, "trials",
			 (json_int_t)series->trials);
}

static void summary_from_json(const json_t *json, struct series_summary *out)
{
	*out = (struct series_summary){
		.task = json_get_string(json, "task"),
		.backend = json_get_string(json, "backend"),
		.shape = json_object_get(json, "shape"),
		.target = json_get_string(json, "target"),
		.compiler = json_get_string(json, "compiler"),
		.driver = json_get_string(json, "driver"),
		.method = json_get_string(json, "method"),
		.origin = json_get_string(json, "origin"),
		.package = json_string_value(json_object_get(json, "package")),
		.machine = json_get_string(json, "machine"),
		.trials = get_count(json, "trials"),
	};
}

static json_t *default_to_json(const struct default_trial *trial)
{
	if (!trial->config)
		return json_null();
	return json_pack("{s:O, s:s, s:I, s:o?}", "config", trial->config, "status",
			 trial_status_name(trial->status), "trial", (json_int_t)trial->number,
			 "relative", json_real(trial->relative));
}

static struct default_trial default_from_json(const json_t *json)
{
	return (struct default_trial){
		.config = json_object_get(json, "config"),
		.status = get_status(json),
		.number = get_count(json, "trial"),
		.relative = number_or_nan(json_object_get(json, "relative")),
	};
}

static json_t *leader_to_json(const void *item)
{
	const struct leader *leader = item;
	bool has_spread = leader->spread > 0;

	return json_pack("{s:O, s:o?, s:o*, s:f, s:f, s:o?, s:o?, s:o?, s:b, s:b, s:b}", "config",
			 leader->config, "seconds", json_real(leader->seconds), "figure",
			 json_real(leader->figure), "score", leader->score, "relative",
			 leader->relative, "spread", has_spread ? json_real(leader->spread) : NULL,
			 "error", has_spread ? json_real(leader->error) : NULL, "samples",
			 leader->samples >= 0 ? json_integer(leader->samples) : NULL, "playoff",
			 leader->in_playoff, "default", leader->is_default, "reported",
			 leader->is_reported);
}

static void leader_from_json(const json_t *json, struct leader *out)
{
	const json_t *samples = json_object_get(json, "samples");

	*out = (struct leader){
		.config = json_object_get(json, "config"),
		.seconds = number_or_nan(json_object_get(json, "seconds")),
		.figure = number_or_nan(json_object_get(json, "figure")),
		.score = json_get_number(json, "score"),
		.relative = json_get_number(json, "relative"),
		.spread = json_get_number(json, "spread"),
		.error = json_get_number(json, "error"),
		.samples = json_is_integer(samples) ? (int)json_integer_value(samples) : -1,
		.in_playoff = json_get_bool(json, "playoff"),
		.is_default = json_get_bool(json, "default"),
		.is_reported = json_get_bool(json, "reported"),
	};
}

static json_t *point_to_json(const void *item)
{
	const struct point *point = item;

	return json_pack("[I, o?]", (json_int_t)point->trial, json_real(point->relative));
}

static void point_from_json(const json_t *json, struct point *out)
{
	*out = (struct point){ (size_t)json_integer_value(json_array_get(json, 0)),
			       number_or_nan(json_array_get(json, 1)) };
}

static json_t *convergence_to_json(const struct convergence *convergence)
{
	if (convergence->every == 0)
		return json_null();
	return json_pack("{s:I, s:o, s:o}", "every", (json_int_t)convergence->every, "trials",
			 ENCODE_LIST(convergence->trials, convergence->trial_count, point_to_json),
			 "best",
			 ENCODE_LIST(convergence->best, convergence->best_count, point_to_json));
}

static void convergence_from_json(const json_t *json, struct convergence *out,
				  struct report *report)
{
	out->every = get_count(json, "every");
	DECODE_LIST(report, json, "trials", out->trials, out->trial_count, point_from_json);
	DECODE_LIST(report, json, "best", out->best, out->best_count, point_from_json);
}

static json_t *value_effect_to_json(const void *item)
{
	const struct value_effect *effect = item;

	return json_pack("{s:O, s:I, s:I, s:o?, s:o?}", "value", effect->value, "trials",
			 (json_int_t)effect->trials, "failed", (json_int_t)effect->failed, "best",
			 json_real(effect->best), "median", json_real(effect->median));
}

static void value_effect_from_json(const json_t *json, struct value_effect *out)
{
	*out = (struct value_effect){
		.value = json_object_get(json, "value"),
		.trials = get_count(json, "trials"),
		.failed = get_count(json, "failed"),
		.best = number_or_nan(json_object_get(json, "best")),
		.median = number_or_nan(json_object_get(json, "median")),
	};
}

static json_t *param_to_json(const void *item)
{
	const struct param_effect *param = item;

	return json_pack("{s:s, s:f, s:o, s:I}", "name", param->name, "influence", param->influence,
			 "values",
			 ENCODE_LIST(param->values, param->value_count, value_effect_to_json),
			 "values_left_out", (json_int_t)param->values_left_out);
}

static void param_from_json(const json_t *json, struct param_effect *out, struct report *report)
{
	out->name = json_get_string(json, "name");
	out->influence = json_get_number(json, "influence");
	out->values_left_out = get_count(json, "values_left_out");
	DECODE_LIST(report, json, "values", out->values, out->value_count, value_effect_from_json);
}

static json_t *failure_to_json(const void *item)
{
	const struct failure_cause *cause = item;

	return json_pack("{s:s, s:s, s:I, s:O}", "status", trial_status_name(cause->status),
			 "cause", cause->cause, "count", (json_int_t)cause->count, "config",
			 cause->config);
}

static void failure_from_json(const json_t *json, struct failure_cause *out)
{
	*out = (struct failure_cause){
		.status = get_status(json),
		.cause = json_get_string(json, "cause"),
		.count = get_count(json, "count"),
		.config = json_object_get(json, "config"),
	};
}

static json_t *series_to_json(const void *item)
{
	const struct series_analysis *series = item;
	json_t *json = summary_to_json(&series->summary);

	json_object_update_new(
		json,
		json_pack("{s:I, s:I, s:I, s:s, s:s, s:o, s:o, s:o, s:o, s:O, s:o, s:I}", "failed",
			  (json_int_t)series->failed, "reported", (json_int_t)series->reported,
			  "contended", (json_int_t)series->contended, "goal",
			  goal_name(series->goal), "scale",
			  series->is_difference ? "difference" : "ratio", "default",
			  default_to_json(&series->default_trial), "leaders",
			  ENCODE_LIST(series->leaders, series->leader_count, leader_to_json),
			  "convergence", convergence_to_json(&series->convergence), "parameters",
			  ENCODE_LIST(series->params, series->param_count, param_to_json),
			  "constants", series->constants, "failures",
			  ENCODE_LIST(series->failures, series->failure_count, failure_to_json),
			  "failures_left_out", (json_int_t)series->failures_left_out));
	return json;
}

static void series_from_json(const json_t *json, struct series_analysis *out, struct report *report)
{
	const char *goal = json_get_string(json, "goal");

	summary_from_json(json, &out->summary);
	out->failed = get_count(json, "failed");
	out->reported = get_count(json, "reported");
	out->contended = get_count(json, "contended");
	out->goal = streq(goal, goal_name(GOAL_TIME))	    ? GOAL_TIME
		    : streq(goal, goal_name(GOAL_MAXIMISE)) ? GOAL_MAXIMISE
							    : GOAL_MINIMISE;
	out->is_difference = streq(json_get_string(json, "scale"), "difference");
	out->default_trial = default_from_json(json_object_get(json, "default"));
	out->constants = json_object_get(json, "constants");
	out->failures_left_out = get_count(json, "failures_left_out");
	convergence_from_json(json_object_get(json, "convergence"), &out->convergence, report);
	DECODE_LIST(report, json, "leaders", out->leaders, out->leader_count, leader_from_json);
	DECODE_LIST(report, json, "failures", out->failures, out->failure_count, failure_from_json);
	DECODE_LIST(report, json, "parameters", out->params, out->param_count, param_from_json,
		    report);
}

static json_t *target_summary_to_json(const void *item)
{
	const struct target_summary *target = item;

	return json_pack("{s:s, s:s, s:I, s:I, s:I}", "target", target->target, "machine",
			 target->machine, "series", (json_int_t)target->series, "trials",
			 (json_int_t)target->trials, "autotvm_series",
			 (json_int_t)target->autotvm_series);
}

static void target_summary_from_json(const json_t *json, struct target_summary *out)
{
	*out = (struct target_summary){
		.target = json_get_string(json, "target"),
		.machine = json_get_string(json, "machine"),
		.series = get_count(json, "series"),
		.trials = get_count(json, "trials"),
		.autotvm_series = get_count(json, "autotvm_series"),
	};
}

json_t *report_to_json(const struct report *report)
{
	return json_pack(
		"{s:{s:s?, s:s?, s:s?}, s:{s:I, s:I, s:I}, s:{s:I, s:I, s:I}, s:o, s:o, s:o}",
		"selection", "task", report->task, "shape", report->shape, "target", report->target,
		"totals", "series", (json_int_t)report->total_series, "trials",
		(json_int_t)report->total_trials, "targets", (json_int_t)report->total_targets,
		"left_out", "series", (json_int_t)(report->total_series - report->series_count),
		"coverage", (json_int_t)(report->total_series - report->coverage_count), "targets",
		(json_int_t)(report->total_targets - report->target_count), "series",
		ENCODE_LIST(report->series, report->series_count, series_to_json), "coverage",
		ENCODE_LIST(report->coverage, report->coverage_count, summary_to_json), "targets",
		ENCODE_LIST(report->targets, report->target_count, target_summary_to_json));
}

void report_from_json(json_t *json, struct report *out)
{
	const json_t *selection = json_object_get(json, "selection"),
		     *totals = json_object_get(json, "totals");

	report_keep(out, json);
	out->task = json_string_value(json_object_get(selection, "task"));
	out->shape = json_string_value(json_object_get(selection, "shape"));
	out->target = json_string_value(json_object_get(selection, "target"));
	out->total_series = get_count(totals, "series");
	out->total_trials = get_count(totals, "trials");
	out->total_targets = get_count(totals, "targets");
	DECODE_LIST(out, json, "coverage", out->coverage, out->coverage_count, summary_from_json);
	DECODE_LIST(out, json, "targets", out->targets, out->target_count,
		    target_summary_from_json);
	DECODE_LIST(out, json, "series", out->series, out->series_count, series_from_json, out);
}
