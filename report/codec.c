/* Each struct has one function that names its fields, and serves for both reading and writing. */
#include "report/codec.h"

#include <math.h>

struct codec {
	struct report *report;
	bool reads;
	json_t *json; /* the object at hand; NULL if it is absent, and then nothing is written */
};

/* Takes over @json. NULL is written as null. */
static void put(struct codec codec, const char *key, json_t *json)
{
	json_object_set_new(codec.json, key, json ? json : json_null());
}

/* NULL is written as null, and null is read as "". */
static void code_string(struct codec codec, const char *key, const char **string)
{
	if (codec.reads)
		*string = json_get_string(codec.json, key);
	else
		put(codec, key, json_text_or_null(*string));
}

static void code_count(struct codec codec, const char *key, size_t *count)
{
	const json_t *json = json_object_get(codec.json, key);

	if (codec.reads)
		*count = json_is_null(json) ? UNKNOWN_COUNT : (size_t)json_integer_value(json);
	else
		put(codec, key, *count == UNKNOWN_COUNT ? NULL : json_integer((json_int_t)*count));
}

static double number_or_nan(const json_t *json)
{
	return json_is_number(json) ? json_number_value(json) : NAN;
}

/* NaN is null. */
static void code_number(struct codec codec, const char *key, double *number)
{
	if (codec.reads)
		*number = number_or_nan(json_object_get(codec.json, key));
	else
		put(codec, key, json_real(*number));
}

static void code_bool(struct codec codec, const char *key, bool *flag)
{
	if (codec.reads)
		*flag = json_get_bool(codec.json, key);
	else
		put(codec, key, json_boolean(*flag));
}

static void code_json(struct codec codec, const char *key, json_t **json)
{
	if (codec.reads)
		*json = json_object_get(codec.json, key);
	else
		put(codec, key, json_incref(*json));
}

static void code_status(struct codec codec, enum trial_status *status)
{
	const char *name = trial_status_name(*status);
	struct error unknown;

	code_string(codec, "status", &name);
	trial_status_parse(name, status, &unknown);
}

static void code_goal(struct codec codec, enum goal *goal)
{
	const char *name = goal_name(*goal);
	struct error unknown;

	code_string(codec, "goal", &name);
	goal_from_name(name, goal, &unknown);
}

static void omit_unless(struct codec codec, const char *key, bool exists)
{
	if (!codec.reads && !exists)
		json_object_del(codec.json, key);
}

/* The codec for the object under @key, which is written as null unless it @exists. */
static struct codec enter(struct codec codec, const char *key, bool exists)
{
	if (!codec.reads)
		put(codec, key, exists ? json_object() : NULL);
	codec.json = json_object_get(codec.json, key);
	return codec;
}

/* The array under @key. When reading, it also allocates the *@count items at @address. */
static json_t *enter_list(struct codec codec, const char *key, void *address, size_t *count,
			  size_t size)
{
	if (codec.reads) {
		*count = json_array_size(json_object_get(codec.json, key));
		*(void **)address = report_alloc(codec.report, *count, size);
	} else {
		put(codec, key, json_array());
	}
	return json_object_get(codec.json, key);
}

static struct codec enter_item(struct codec codec, const char *key, size_t index)
{
	json_t *list = json_object_get(codec.json, key);

	if (!codec.reads)
		json_array_append_new(list, json_object());
	codec.json = json_array_get(list, index);
	return codec;
}

#define CODE_LIST(codec, key, items, count, code_item)                        \
	do {                                                                  \
		enter_list(codec, key, &(items), &(count), sizeof(*(items))); \
		for (size_t i = 0; i < (count); i++)                          \
			code_item(enter_item(codec, key, i), &(items)[i]);    \
	} while (0)

/* A point is an array of two. */
static void code_points(struct codec codec, const char *key, struct point **points, size_t *count)
{
	json_t *list = enter_list(codec, key, points, count, sizeof(**points));

	for (size_t i = 0; i < *count; i++) {
		const json_t *pair = json_array_get(list, i);
		struct point *point = &(*points)[i];

		if (codec.reads)
			*point =
				(struct point){ (size_t)json_integer_value(json_array_get(pair, 0)),
						number_or_nan(json_array_get(pair, 1)) };
		else
			json_array_append_new(list, json_pack("[I, o?]", (json_int_t)point->trial,
							      json_real(point->relative)));
	}
}

static void code_summary(struct codec codec, struct series_summary *series)
{
	code_string(codec, "task", &series->task);
	code_string(codec, "backend", &series->backend);
	code_json(codec, "shape", &series->shape);
	code_string(codec, "target", &series->target);
	code_string(codec, "compiler", &series->compiler);
	code_string(codec, "driver", &series->driver);
	code_string(codec, "method", &series->method);
	code_string(codec, "origin", &series->origin);
	code_string(codec, "package", &series->package);
	omit_unless(codec, "package", series->package && *series->package);
	code_string(codec, "machine", &series->machine);
	code_count(codec, "trials", &series->trials);
}

static void code_default(struct codec codec, struct default_trial *trial)
{
	code_json(codec, "config", &trial->config);
	code_status(codec, &trial->status);
	code_count(codec, "trial", &trial->number);
	code_number(codec, "relative", &trial->relative);
}

static void code_leader(struct codec codec, struct leader *leader)
{
	code_json(codec, "config", &leader->config);
	code_number(codec, "seconds", &leader->seconds);
	code_number(codec, "figure", &leader->figure);
	omit_unless(codec, "figure", !isnan(leader->figure));
	code_number(codec, "score", &leader->score);
	code_number(codec, "relative", &leader->relative);
	code_number(codec, "spread", &leader->spread);
	code_number(codec, "error", &leader->error);
	code_count(codec, "samples", &leader->samples);
	code_number(codec, "speedup", &leader->speedup);
	code_number(codec, "speedup_low", &leader->speedup_low);
	code_number(codec, "speedup_high", &leader->speedup_high);
	code_bool(codec, "playoff", &leader->in_playoff);
	code_bool(codec, "default", &leader->is_default);
	code_bool(codec, "reported", &leader->is_reported);
}

static void code_convergence(struct codec codec, struct convergence *convergence)
{
	code_count(codec, "every", &convergence->every);
	code_points(codec, "trials", &convergence->trials, &convergence->trial_count);
	code_points(codec, "best", &convergence->best, &convergence->best_count);
}

static void code_value(struct codec codec, struct value_effect *effect)
{
	code_json(codec, "value", &effect->value);
	code_count(codec, "trials", &effect->trials);
	code_count(codec, "failed", &effect->failed);
	code_number(codec, "best", &effect->best);
	code_number(codec, "median", &effect->median);
}

static void code_param(struct codec codec, struct param_effect *param)
{
	code_string(codec, "name", &param->name);
	code_number(codec, "influence", &param->influence);
	CODE_LIST(codec, "values", param->values, param->value_count, code_value);
	code_count(codec, "values_left_out", &param->values_left_out);
}

static void code_failure(struct codec codec, struct failure_cause *cause)
{
	code_status(codec, &cause->status);
	code_string(codec, "cause", &cause->cause);
	code_count(codec, "count", &cause->count);
	code_json(codec, "config", &cause->config);
}

static void code_series(struct codec codec, struct series_analysis *series)
{
	const char *scale = series->is_difference ? "difference" : "ratio";

	code_summary(codec, &series->summary);
	code_count(codec, "failed", &series->failed);
	code_count(codec, "reported", &series->reported);
	code_count(codec, "contended", &series->contended);
	code_goal(codec, &series->goal);
	code_string(codec, "scale", &scale);
	series->is_difference = streq(scale, "difference");
	code_default(enter(codec, "default", series->default_trial.config), &series->default_trial);
	CODE_LIST(codec, "leaders", series->leaders, series->leader_count, code_leader);
	code_convergence(enter(codec, "convergence", series->convergence.every > 0),
			 &series->convergence);
	CODE_LIST(codec, "parameters", series->params, series->param_count, code_param);
	code_json(codec, "constants", &series->constants);
	CODE_LIST(codec, "failures", series->failures, series->failure_count, code_failure);
	code_count(codec, "failures_left_out", &series->failures_left_out);
}

static void code_range(struct codec codec, struct range_summary *range)
{
	code_string(codec, "task", &range->task);
	code_string(codec, "backend", &range->backend);
	code_json(codec, "shape", &range->shape);
	code_string(codec, "target", &range->target);
	code_string(codec, "compiler", &range->compiler);
	code_string(codec, "method", &range->method);
	code_json(codec, "range", &range->range);
	code_json(codec, "regions", &range->regions);
	code_json(codec, "regret", &range->regret);
}

static void code_target(struct codec codec, struct target_summary *target)
{
	code_string(codec, "target", &target->target);
	code_string(codec, "machine", &target->machine);
	code_count(codec, "series", &target->series);
	code_count(codec, "trials", &target->trials);
	code_count(codec, "autotvm_series", &target->autotvm_series);
}

static void code_report(struct codec codec, struct report *report)
{
	struct codec selection = enter(codec, "selection", true);
	struct codec totals = enter(codec, "totals", true);
	struct codec left_out = enter(codec, "left_out", true);

	code_string(selection, "task", &report->task);
	code_string(selection, "shape", &report->shape);
	code_string(selection, "target", &report->target);
	code_count(totals, "series", &report->total_series);
	code_count(totals, "trials", &report->total_trials);
	code_count(totals, "targets", &report->total_targets);
	/* These follow from the totals, so what is read is not kept. */
	code_count(left_out, "series", &(size_t){ report->total_series - report->series_count });
	code_count(left_out, "coverage",
		   &(size_t){ report->total_series - report->coverage_count });
	code_count(left_out, "targets", &(size_t){ report->total_targets - report->target_count });
	CODE_LIST(codec, "series", report->series, report->series_count, code_series);
	CODE_LIST(codec, "ranges", report->ranges, report->range_count, code_range);
	omit_unless(codec, "ranges", report->range_count > 0);
	CODE_LIST(codec, "coverage", report->coverage, report->coverage_count, code_summary);
	CODE_LIST(codec, "targets", report->targets, report->target_count, code_target);
}

json_t *report_to_json(struct report *report)
{
	json_t *json = json_object();

	code_report((struct codec){ report, false, json }, report);
	return json;
}

void report_from_json(json_t *json, struct report *out)
{
	code_report((struct codec){ out, true, report_keep(out, json) }, out);
}

void series_summary_from_json(struct report *report, json_t *json, struct series_summary *out)
{
	code_summary((struct codec){ report, true, report_keep(report, json) }, out);
}

void range_summary_from_json(struct report *report, json_t *json, struct range_summary *out)
{
	code_range((struct codec){ report, true, report_keep(report, json) }, out);
}
