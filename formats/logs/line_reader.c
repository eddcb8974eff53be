#include "formats/logs/line_reader.h"

#include <math.h>

#include "formats/vllm/table.h"
#include "store/records/verdict.h"

/* By AutoTVM's error number. It has no name for 8, and neither have we for any beyond. */
static const struct {
	enum trial_status status;
	const char *reason;
} tvm_errors[] = {
	{ TRIAL_OK, NULL },
	{ TRIAL_COMPILE, "the template could not be instantiated" },
	{ TRIAL_COMPILE, "compiling for the host failed" },
	{ TRIAL_COMPILE, "compiling for the device failed" },
	{ TRIAL_CRASH, "it failed on the device" },
	{ TRIAL_WRONG, "the answer was wrong" },
	{ TRIAL_TIMEOUT, "the build timed out" },
	{ TRIAL_TIMEOUT, "the run timed out" },
	{ TRIAL_CRASH, "an unknown error" },
};

/* The parts of a line, in either version of the format. */
struct tvm_line {
	const struct py_node *input, *config, *result;
};

static struct tvm_line split(const struct py_node *root)
{
	const struct py_node *input = py_member(root, "input");

	if (input)
		return (struct tvm_line){ input, py_member(root, "config"),
					  py_member(root, "result") };
	input = py_member(root, "i");
	return (struct tvm_line){ input, py_item(input, 5), py_member(root, "r") };
}

/* A name is repeated in the macro of each of its items. */
static bool has_short_names(const struct py_node *knobs)
{
	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob))
		if (py_item(knob, 0) && py_item(knob, 0)->length > MAX_NAME_BYTES)
			return false;
	return true;
}

static int check(const struct py_node *root, const struct tvm_line *line, struct error *err)
{
	if (!py_member(root, "input") && py_member(root, "i") &&
	    py_is(py_member(root, "v"), PY_STRING))
		return fail_input(err,
				  "it is an auto_scheduler record, and only AutoTVM's can be read");
	if (!py_item(line->input, 0) || !py_is(py_item(line->input, 1), PY_STRING) ||
	    !py_is(py_item(line->input, 2), PY_ARRAY))
		return fail_input(
			err,
			"it is no AutoTVM record: it lacks an input of [target, task, arguments]");
	if (!tvm_knobs(line->config))
		return fail_input(err, "it has no config with a list of knobs");
	if (!has_short_names(tvm_knobs(line->config)))
		return fail_input(err, "a knob's name is over %d bytes long", MAX_NAME_BYTES);
	if (!py_is_finite(line->config))
		return fail_input(err, "its config holds a number that is not finite");
	if (!py_is(py_item(line->result, 0), PY_ARRAY) ||
	    !py_is(py_item(line->result, 1), PY_NUMBER))
		return fail_input(err, "it has no result of [costs, error number]");
	return 0;
}

static int mean_cost(const struct py_node *costs, double *mean, struct error *err)
{
	*mean = 0;
	for (const struct py_node *cost = costs + 1; cost < py_next(costs); cost = py_next(cost)) {
		double seconds = cost->type == PY_NUMBER ? py_number(cost) : NAN;

		if (!(seconds > 0) || isinf(seconds))
			return fail_input(err, "it succeeded, but %.*s is no time above zero",
					  (int)MIN(cost->length, 40), cost->text);
		*mean += seconds;
	}
	*mean /= MAX(costs->count, 1);
	return isnormal(*mean) ? 0 : fail_input(err, "it succeeded, but has no time");
}

/* A failure, or a fallback config with no knobs, is kept for export but never answers. */
static int read_rank(struct record_reader *reader, const struct tvm_line *line, struct rank *out,
		     struct error *err)
{
	if (py_number(py_item(line->result, 1)) != 0)
		return 0;
	if (mean_cost(py_item(line->result, 0), &out->score, err) < 0)
		return failure(err);
	if (tvm_knobs(line->config)->count == 0)
		return 0;
	out->config =
		or_exit(arena_strndup(&reader->arena, line->config->text, line->config->length));
	out->timing = record_reader_keep_timing(reader, &(struct timing){ .seconds = out->score });
	return 0;
}

static int read_tvm_line(const struct py_node *root, struct record_reader *reader,
			 struct tvm_workload *workload, struct record *out, struct error *err)
{
	const struct tvm_line line = split(root);
	const struct py_node *target, *arguments;
	autotext target_text = { 0 };

	if (check(root, &line, err) < 0)
		return failure(err);
	target = py_item(line.input, 0);
	arguments = py_item(line.input, 2);
	if (target->type == PY_STRING)
		text_add_py_string(&target_text, target);
	else
		text_add_bytes(&target_text, target->text, target->length);
	if (record_reader_find_target(reader, text_string(&target_text), &out->target, err) < 0 ||
	    tvm_workload_set(workload, py_item(line.input, 1), arguments + 1, arguments->count,
			     err) < 0)
		return failure(err);
	out->series.task = xarena_strdup(&reader->arena, text_string(&workload->task));
	out->series.shape = xarena_strdup(&reader->arena, text_string(&workload->text));
	out->series.backend = "";
	out->series.shape_key.family = workload->family;
	out->setup = (struct setup){ out->target->text, "", "", "autotvm", CACHE_WARM, { { 0 } } };
	return read_rank(reader, &line, &out->rank, err);
}

/* What jansson cannot hold as it is, such as an integer over 64 bits, becomes a string. */
static json_t *knob_value(const struct py_node *node)
{
	json_t *value = json_loadb(node->text, node->length, JSON_DECODE_ANY, NULL);

	return value ? value : json_stringn(node->text, node->length);
}

static json_t *knobs_to_json(const struct py_node *knobs)
{
	json_t *config = json_object();

	for (const struct py_node *knob = knobs + 1; knob < py_next(knobs); knob = py_next(knob)) {
		autotext name = { 0 };

		if (!py_is(py_item(knob, 0), PY_STRING) || !py_item(knob, 2))
			continue;
		text_add_py_string(&name, py_item(knob, 0));
		json_object_set_new(config, text_string(&name), knob_value(py_item(knob, 2)));
	}
	return config;
}

void tvm_line_to_trial(const struct py_node *root, const struct record *record,
		       struct stored_trial *out, double *time)
{
	const struct tvm_line line = split(root);
	double number = py_number(py_item(line.result, 1));
	size_t unknown = ARRAY_SIZE(tvm_errors) - 1;
	size_t error =
		number == 0 || (number >= 1 && number < (double)unknown) ? (size_t)number : unknown;

	*out = (struct stored_trial){ .config = knobs_to_json(tvm_knobs(line.config)),
				      .is_summary = true };
	if (error)
		outcome_fail(&out->outcome, tvm_errors[error].status, "%s",
			     tvm_errors[error].reason);
	else
		out->outcome.seconds = out->score = record->rank.score;
	out->outcome.reported = true;
	*time = py_number(py_item(line.result, 3));
}

void line_reader_free(struct line_reader *reader)
{
	record_reader_free(&reader->records);
	pyjson_free(&reader->json);
	tvm_workload_free(&reader->workload);
}

static int read_own_line(struct record_reader *reader, struct record *out, struct error *err)
{
	autojson *result = NULL;
	autojson *json = NULL;
	const char *name;
	json_t *unused;
	struct key key;

	if (json_parse(out->line, strlen(out->line), &json, err) < 0)
		return failure(err);
	if (json_object_get(json, "verdict")) {
		out->is_verdict = true;
		out->series.backend = "";
		return verdict_key(json, &key, err);
	}
	result = record_copy_result(json);
	json_object_foreach(result, name, unused)
		json_object_del(json, name);
	return record_read_series(reader, json, out, err) < 0
		       ? failure(err)
		       : record_read_result(reader, result, out, err);
}

int line_reader_read(struct line_reader *reader, const char *line, struct record *out,
		     struct error *err)
{
	const struct py_node *root = reader->json.nodes;
	struct record_reader *records = &reader->records;
	struct arena_mark mark = arena_mark(&records->arena);
	size_t target_count = records->target_count;
	int status;

	*out = (struct record){ .line = xarena_strdup(&records->arena, line),
				.rank.tier = TIER_TRIAL };
	if (py_member(root, "family") || py_member(root, "verdict"))
		status = read_own_line(records, out, err);
	else if (py_member(root, TABLE_FIELD))
		status = record_read_table(records, out, err);
	else
		status = read_tvm_line(root, records, &reader->workload, out, err);
	/* Only good lines lead to the reader being emptied, so a bad one must leave nothing. */
	if (status < 0) {
		arena_rewind(&records->arena, mark);
		record_reader_trim_targets(records, target_count);
	}
	return status;
}
