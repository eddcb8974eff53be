/* T4, the Open Autotuning Results format, as Kernel Tuner and KTT write it. We write 1.0.0. */
#include <float.h>
#include <math.h>

#include "formats/export/rows.h"
#include "formats/export/writer.h"
#include "formats/format.h"
#include "formats/recordings/values.h"

/* Leaves *@per_second alone if no unit is given. */
static int read_unit(const struct py_node *unit, double *per_second, struct error *err)
{
	autotext text = { 0 };

	add_string(&text, unit);
	return time_unit_parse(text_string(&text), per_second, err);
}

/* Without a list, the sizes are the dimensions that are named as those of a cache. */
static int read_t4_shape(const struct py_node *metadata, struct recording_facts *facts,
			 struct error *err)
{
	const struct py_node *shape = py_member(metadata, "shape");
	const struct py_node *sizes = py_member(metadata, "sizes");
	autojson *dims = NULL;
	const char *name;
	json_t *value;

	if (!py_is(shape, PY_OBJECT))
		return 0;
	if (json_parse(shape->text, shape->length, &dims, err) < 0)
		return fail_at(err, "metadata: shape");
	json_object_foreach(dims, name, value) {
		bool may_vary = !sizes && after_prefix(name, "size_");

		for (size_t i = 0; i < TASK_MAX_SIZES; i++)
			may_vary |= py_equals(py_item(sizes, i), name);
		if (may_vary && is_size(json_number_value(value)))
			add_dim(facts, name, json_number_value(value), true);
		else
			json_object_set(facts->shape, name, value);
	}
	return 0;
}

static int read_t4_facts(const struct json_file *file, const struct py_node *first,
			 struct recording_facts *facts, struct error *err)
{
	static const char *const unit_keys[] = { "timeunit", "time_unit", "TimeUnit" };
	const struct py_node *metadata = header_member(file, "metadata");

	if (py_member(first, "task") && py_member(first, "target"))
		return fail_input(err, "its results are of several workloads or machines, whose "
				       "times cannot be compared; export one at a time");
	if (py_member(first, "parameters") && !py_member(first, "configuration"))
		return fail_input(err, "it is CLTune's JSON, which is read only as CLBlast's "
				       "tuners write it, with a \"kernel_family\"");
	facts->stated_goal = read_goal(metadata);
	add_string(&facts->kernel, py_member(metadata, "task"));
	add_string(&facts->target, py_member(metadata, "target"));
	add_string(&facts->device, py_member(metadata, "device"));
	facts->api = is_word(py_member(metadata, "compute_api"), "opencl") ? "opencl" : NULL;
	facts->quotes_numbers = is_word(py_member(metadata, "autotuner"), "KTT");
	facts->per_second = MILLISECONDS;
	for (size_t i = 0; i < ARRAY_SIZE(unit_keys); i++)
		if (read_unit(py_member(metadata, unit_keys[i]), &facts->per_second, err) < 0)
			return failure(err);
	return read_t4_shape(metadata, facts, err);
}

static bool names_run_time(const struct py_node *name)
{
	autotext text = { 0 };

	add_string(&text, name);
	return is_run_time(text_string(&text));
}

/* The run time may go by another of its names. */
static const struct py_node *find_measurement(const struct py_node *record, const char *name)
{
	const struct py_node *all = py_member(record, "measurements"), *run_time = NULL;

	if (!py_is(all, PY_ARRAY))
		return NULL;
	for (const struct py_node *at = all + 1; at < py_next(all); at = py_next(at)) {
		if (is_word(py_member(at, "name"), name) || py_equals(py_member(at, "name"), name))
			return at;
		if (!run_time && names_run_time(py_member(at, "name")))
			run_time = at;
	}
	return run_time && is_run_time(name) ? run_time : NULL;
}

static bool is_false(const struct py_node *node)
{
	return py_number(node) == 0 || number_in(node) == 0 || is_word(node, "false");
}

/* A failure has nothing to rank, and may name any objective. */
static void read_t4_objective(const struct py_node *record, struct recording_facts *facts)
{
	const struct py_node *name = first_of(py_member(record, "objectives"));

	if (is_invalid(py_member(record, "invalidity")) || !py_is(name, PY_STRING))
		return;
	add_string(&facts->objective, name);
	add_string(&facts->unit,
		   py_member(find_measurement(record, text_string(&facts->objective)), "unit"));
}

static int read_t4_outcome(const struct recording_facts *facts, const struct py_node *record,
			   struct outcome *out, struct error *err)
{
	const struct py_node *result = find_measurement(record, facts->objective.data);
	const struct py_node *value = py_member(result, "value"), *unit = py_member(result, "unit");
	double per_second = facts->per_second;

	if (is_invalid(py_member(record, "invalidity")))
		return read_failure(py_member(record, "invalidity"), out);
	if (is_false(py_member(record, "correctness")) && !names_failure(value)) {
		outcome_fail(out, TRIAL_WRONG, "its output was wrong");
		return 1;
	}
	if (facts->goal == GOAL_TIME && read_unit(unit, &per_second, err) < 0)
		return failure(err);
	if (facts->goal != GOAL_TIME && py_is(unit, PY_STRING) && !names_failure(value) &&
	    !py_equals(unit, text_string(&facts->unit)))
		return fail_input(err, "its %.100s is in another unit than the first record's",
				  facts->objective.data);
	return read_result(facts, value, py_member(py_member(record, "times"), "runtimes"),
			   per_second, out, err);
}

/* CLBlast's output has a list of results too. */
static bool is_t4(const struct json_file *file)
{
	return !header_member(file, "kernel_family") &&
	       (file->records || header_member(file, "schema_version"));
}

/* In place of a time, Kernel Tuner has a word of its own for a failure. */
static const struct {
	const char *invalidity, *value;
} outcome_words[] = {
	[TRIAL_OK] = { "correct", NULL },
	[TRIAL_COMPILE] = { "compile", "CompilationFailedConfig" },
	[TRIAL_LAUNCH] = { "runtime", "RuntimeFailedConfig" },
	[TRIAL_CRASH] = { "runtime", "RuntimeFailedConfig" },
	[TRIAL_TIMEOUT] = { "timeout", "RuntimeFailedConfig" },
	[TRIAL_WRONG] = { "correctness", "RuntimeFailedConfig" },
};

struct t4 {
	struct writer writer;
	json_t *metadata;
	const char *separator;
};

static void t4_free(struct t4 *t4)
{
	writer_close(&t4->writer);
	json_decref(t4->metadata);
}

static json_t *measurement(const char *name, json_t *value, const char *unit)
{
	return json_pack("{s:s, s:o, s:s}", "name", name, "value", value, "unit", unit);
}

static json_t *failure_to_json(const struct outcome *outcome)
{
	return json_pack("{s:{s:[]}, s:[o], s:[s], s:s, s:o}", "times", "runtimes", "measurements",
			 measurement("time", json_string(outcome_words[outcome->status].value), ""),
			 "objectives", "time", "status", trial_status_name(outcome->status),
			 "reason", json_text(outcome->reason));
}

/* Only the median of a trial's calls is kept, so that is its one run time. */
static json_t *success_to_json(const struct row *row)
{
	const struct outcome *outcome = &row->trial->outcome;
	double milliseconds = fmin(1e3 * outcome->seconds, DBL_MAX);
	json_t *first = outcome->has_figure ? measurement("figure", json_real(outcome->figure), "")
					    : measurement("time", json_real(milliseconds), "ms");

	return json_pack(
		"{s:{s:[o*]}, s:[o, o, o*], s:[s], s:o*}", "times", "runtimes",
		outcome->has_figure ? NULL : json_real(milliseconds), "measurements", first,
		measurement("score", json_real(row->trial->score), ""),
		outcome->samples > 1 ? measurement("spread", json_real(outcome->spread), "") : NULL,
		"objectives", outcome->has_figure ? "figure" : "time", "place",
		row->playoff_place ? json_integer((json_int_t)row->playoff_place) : NULL);
}

/* A trial does not hold its task's goal, but the score of any figure except 1 tells it. */
static void note_goal(struct t4 *t4, const struct stored_trial *trial)
{
	double if_minimised =
		fabs(trial->score - outcome_absolute_score(&trial->outcome, GOAL_MINIMISE));
	double if_maximised =
		fabs(trial->score - outcome_absolute_score(&trial->outcome, GOAL_MAXIMISE));
	enum goal goal = if_minimised < if_maximised ? GOAL_MINIMISE : GOAL_MAXIMISE;

	if (if_minimised != if_maximised)
		json_object_set_new(t4->metadata, "goal", json_string(goal_name(goal)));
}

/* Each on a line of its own. */
static int write_result(const struct row *row, void *context, struct error *err)
{
	const struct outcome *outcome = &row->trial->outcome;
	const bool ok = outcome->status == TRIAL_OK;
	struct t4 *t4 = context;
	autojson *result = json_pack("{s:s*, s:O, s:s, s:i, s:b}", "timestamp", row->timestamp,
				     "configuration", row->trial->config, "invalidity",
				     outcome_words[outcome->status].invalidity, "correctness", ok,
				     "reported", outcome->reported);
	autotext text = { 0 };

	if (outcome->has_figure && row->is_only_series)
		note_goal(t4, row->trial);
	json_object_update_new(result, ok ? success_to_json(row) : failure_to_json(outcome));
	json_object_update(row->is_only_series ? t4->metadata : result, row->series);
	text_add(&text, t4->separator);
	text_add_json(&text, result, JSON_COMPACT);
	t4->separator = ",\n";
	return writer_add(&t4->writer, &text, err);
}

static int export_t4(struct store *store, const struct export *export, struct error *err)
{
	CLEANUP(t4_free)
	struct t4 t4 = { .metadata = json_pack("{s:s}", "timeunit", "milliseconds"),
			 .separator = "\n" };
	autotext end = { 0 };

	if (writer_open(&t4.writer, export, false, err) < 0)
		return failure(err);
	gzputs(t4.writer.file, "{\"schema_version\":\"1.0.0\",\"results\":[");
	if (export_rows(store, export, write_result, &t4, err) < 0)
		return failure(err);
	text_add(&end, "\n],\"metadata\":");
	text_add_json(&end, t4.metadata, JSON_COMPACT);
	text_add(&end, "}\n");
	return writer_add(&t4.writer, &end, err) < 0 ? failure(err)
						     : writer_finish(&t4.writer, err);
}

const struct format t4_format = {
	.name = "t4",
	.title = "T4 results",
	.json = { .recognise = is_t4,
		  .config_key = "configuration",
		  .read_facts = read_t4_facts,
		  .read_objective = read_t4_objective,
		  .read_outcome = read_t4_outcome },
	.record_marks = { "\"configuration\"" },
	.export = export_t4,
	.exports_by_task = true,
};
