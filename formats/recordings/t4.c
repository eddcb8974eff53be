/* The Open Autotuning Results format, as Kernel Tuner, KTT and we write it. */
#include "formats/recordings/values.h"

/* Leaves *@per_second alone if no unit is given. */
static int read_unit(const struct py_node *unit, double *per_second, struct error *err)
{
	autotext text = { 0 };

	add_string(&text, unit);
	return text.failed ? fail_memory(err)
			   : time_unit_parse(text_string(&text), per_second, err);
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
		if ((may_vary && is_size(json_number_value(value))
			     ? add_dim(facts, name, json_number_value(value), true, err)
			     : json_put(facts->shape, name, json_incref(value), err)) < 0)
			return failure(err);
	}
	return 0;
}

static int read_t4_facts(const struct recording_file *file, const struct py_node *first,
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

const struct recording_format t4_format = {
	.read_facts = read_t4_facts,
	.read_objective = read_t4_objective,
	.config_key = "configuration",
	.read_outcome = read_t4_outcome,
};
