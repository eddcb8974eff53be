/* The Open Autotuning Results format, version 1.0.0, with one result on each line. */
#include <float.h>
#include <math.h>

#include "formats/export_rows.h"

/* In place of a time, Kernel Tuner has a word of its own for a failure. */
static const struct {
	const char *invalidity, *value;
} verdicts[] = {
	[TRIAL_OK] = { "correct", NULL },
	[TRIAL_COMPILE] = { "compile", "CompilationFailedConfig" },
	[TRIAL_LAUNCH] = { "runtime", "RuntimeFailedConfig" },
	[TRIAL_CRASH] = { "runtime", "RuntimeFailedConfig" },
	[TRIAL_TIMEOUT] = { "timeout", "RuntimeFailedConfig" },
	[TRIAL_WRONG] = { "correctness", "RuntimeFailedConfig" },
};

struct t4 {
	FILE *stream;
	json_t *metadata;
	const char *separator;
};

static void t4_free(struct t4 *t4)
{
	stream_close(&t4->stream);
	json_decref(t4->metadata);
}

static json_t *measurement(const char *name, json_t *value, const char *unit)
{
	return json_pack("{s:s, s:o, s:s}", "name", name, "value", value, "unit", unit);
}

static json_t *failure_to_json(const json_t *trial, const struct outcome *outcome)
{
	return json_pack("{s:{s:[]}, s:[o], s:[s], s:s, s:O*}", "times", "runtimes", "measurements",
			 measurement("time", json_string(verdicts[outcome->status].value), ""),
			 "objectives", "time", "status", trial_status_name(outcome->status),
			 "reason", json_object_get(trial, "reason"));
}

/* Only the median of a trial's calls is kept, so that is its one run time. */
static json_t *success_to_json(const json_t *trial, const struct outcome *outcome)
{
	double milliseconds = fmin(1e3 * outcome->seconds, DBL_MAX);
	json_t *first = outcome->has_figure ? measurement("figure", json_real(outcome->figure), "")
					    : measurement("time", json_real(milliseconds), "ms");

	return json_pack(
		"{s:{s:[o*]}, s:[o, o, o*], s:[s], s:O*}", "times", "runtimes",
		outcome->has_figure ? NULL : json_real(milliseconds), "measurements", first,
		measurement("score", json_real(json_get_number(trial, "score")), ""),
		outcome->samples > 1 ? measurement("spread", json_real(outcome->spread), "") : NULL,
		"objectives", outcome->has_figure ? "figure" : "time", "place",
		json_object_get(trial, "place"));
}

/* A trial does not hold its task's goal, but the score of any figure except 1 tells it. */
static int note_goal(struct t4 *t4, const json_t *trial, const struct outcome *outcome,
		     struct error *err)
{
	double score = json_get_number(trial, "score");
	double if_minimised = fabs(score - outcome_absolute_score(outcome, GOAL_MINIMISE));
	double if_maximised = fabs(score - outcome_absolute_score(outcome, GOAL_MAXIMISE));

	if (if_minimised == if_maximised)
		return 0;
	return json_put(
		t4->metadata, "goal",
		json_string(goal_name(if_minimised < if_maximised ? GOAL_MINIMISE : GOAL_MAXIMISE)),
		err);
}

static int write_result(const struct row *row, void *context, struct error *err)
{
	struct t4 *t4 = context;
	autojson *result = NULL;
	autotext text = { 0 };
	struct outcome outcome;
	bool ok;

	if (outcome_from_json(row->trial, &outcome, err) < 0 ||
	    (outcome.has_figure && row->is_only_series &&
	     note_goal(t4, row->trial, &outcome, err) < 0))
		return failure(err);
	ok = outcome.status == TRIAL_OK;
	result = json_pack("{s:O*, s:O, s:s, s:i, s:b}", "timestamp",
			   json_object_get(row->trial, "timestamp"), "configuration",
			   json_object_get(row->trial, "config"), "invalidity",
			   verdicts[outcome.status].invalidity, "correctness", ok, "reported",
			   outcome.reported);
	if (json_object_update_new(
		    result, (ok ? success_to_json : failure_to_json)(row->trial, &outcome)) < 0 ||
	    json_object_update(row->is_only_series ? t4->metadata : result, row->series) < 0)
		return fail_memory(err);
	text_add(&text, t4->separator);
	text_add_json(&text, result, JSON_COMPACT);
	t4->separator = ",\n";
	return stream_write(t4->stream, &text, err);
}

int export_t4(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(t4_free) struct t4 t4 = { .separator = "\n" };
	autotext end = { 0 };

	if (json_give(&t4.metadata, json_pack("{s:s}", "timeunit", "milliseconds"), err) < 0 ||
	    stream_open(export->fd, &t4.stream, err) < 0)
		return failure(err);
	fputs("{\"schema_version\":\"1.0.0\",\"results\":[", t4.stream);
	if (export_rows(store, export, write_result, &t4, err) < 0)
		return failure(err);
	text_add(&end, "\n],\"metadata\":");
	text_add_json(&end, t4.metadata, JSON_COMPACT);
	text_add(&end, "}\n");
	return stream_write(t4.stream, &end, err) < 0 ? failure(err) : stream_flush(t4.stream, err);
}
