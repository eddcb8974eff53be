/* Which format a recording has, and the two besides T4: Kernel Tuner's caches and CLBlast's. */
#include "formats/recordings/values.h"

/* Kernel Tuner takes a missing size as 1. One that is an expression tells us nothing. */
static int read_problem_size(const struct py_node *size, struct recording_facts *facts,
			     struct error *err)
{
	static const char *const names[] = { "size_x", "size_y", "size_z" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct py_node *item = py_is(size, PY_ARRAY) ? py_item(size, i)
					     : i == 0		   ? size
								   : NULL;
		double number = item ? number_in(item) : json_object_size(facts->shape) > 0;

		if (is_size(number) && add_dim(facts, names[i], number, true, err) < 0)
			return failure(err);
	}
	return 0;
}

static int read_cache_facts(const struct recording_file *file, const struct py_node *first,
			    struct recording_facts *facts, struct error *err)
{
	const struct py_node *names = header_member(file, "tune_params_keys");

	(void)first;
	add_string(&facts->kernel, header_member(file, "kernel_name"));
	add_string(&facts->device, header_member(file, "device_name"));
	add_string(&facts->objective, first_of(header_member(file, "objective")));
	facts->stated_goal = read_goal(file->header.nodes);
	facts->per_second = MILLISECONDS;
	if (!py_is(names, PY_ARRAY))
		names = header_member(file, "tune_params");
	for (const struct py_node *name = names ? names + 1 : NULL; name && name < py_next(names);
	     name = py_next(names->type == PY_OBJECT ? name + 1 : name))
		if (json_push(facts->param_names, py_string_to_json(name), err) < 0)
			return failure(err);
	return read_problem_size(header_member(file, "problem_size"), facts, err);
}

/* A failure is told in place of the objective, which need not be the time, or under its own key. */
static int read_cache_outcome(const struct recording_facts *facts, const struct py_node *record,
			      struct outcome *out, struct error *err)
{
	const struct py_node *error = py_member(record, "__error__");
	const struct py_node *time = py_member(record, "time");
	const struct py_node *result = py_member(record, facts->objective.data);

	if (names_failure(error))
		return read_failure(error, out);
	if (tells_failure(time) && !names_failure(result))
		return read_failure(time, out);
	return read_result(facts, result || !is_run_time(facts->objective.data) ? result : time,
			   py_member(record, "times"), facts->per_second, out, err);
}

/* Its arguments are sizes, but for the scalars alpha and beta. */
static int read_clblast_shape(const struct py_node *header, struct recording_facts *facts,
			      struct error *err)
{
	for (const struct py_node *key = header + 1; key < py_next(header);
	     key = py_next(key + 1)) {
		autotext text = { 0 };
		double number = number_in(key + 1);
		const char *name;

		add_string(&text, key);
		name = after_prefix(text_string(&text), "arg_");
		if (!is_size(number) || py_equals(key, "arg_alpha") || py_equals(key, "arg_beta"))
			continue;
		if ((name || py_equals(key, "precision")) &&
		    add_dim(facts, name ? name : "precision", number, name, err) < 0)
			return failure(err);
	}
	return 0;
}

/* The kernel names the task, since a family such as xgemm_1 is only one stage of its search. */
static int read_clblast_facts(const struct recording_file *file, const struct py_node *first,
			      struct recording_facts *facts, struct error *err)
{
	add_string(&facts->kernel, py_member(first, "kernel"));
	if (facts->kernel.length == 0)
		add_string(&facts->kernel, header_member(file, "best_kernel"));
	if (facts->kernel.length == 0)
		add_string(&facts->kernel, header_member(file, "kernel_family"));
	add_string(&facts->device, header_member(file, "device"));
	if (facts->device.length == 0)
		add_string(&facts->device, header_member(file, "clblast_device_name"));
	facts->api = "opencl";
	facts->is_cpu = is_word(header_member(file, "device_type"), "cpu");
	facts->per_second = MILLISECONDS;
	return read_clblast_shape(file->header.nodes, facts, err);
}

static int read_clblast_outcome(const struct recording_facts *facts, const struct py_node *record,
				struct outcome *out, struct error *err)
{
	autotext kernel = { 0 };

	add_string(&kernel, py_member(record, "kernel"));
	if (kernel.length > 0 && !streq(kernel.data, text_string(&facts->kernel)))
		return fail_input(err, "it is of another kernel, %.100s", kernel.data);
	return read_result(facts, py_member(record, "time"), NULL, facts->per_second, out, err);
}

const struct recording_format *recording_format_of(const struct recording_file *file)
{
	static const struct recording_format cache = {
		.may_stay_open = true,
		.read_facts = read_cache_facts,
		.read_outcome = read_cache_outcome,
	};
	static const struct recording_format clblast = {
		.read_facts = read_clblast_facts,
		.config_key = "parameters",
		.read_outcome = read_clblast_outcome,
	};

	if (file->records ? *file->records == '{' : header_member(file, "kernel_name") != NULL)
		return &cache;
	if (header_member(file, "kernel_family"))
		return &clblast;
	return file->records || header_member(file, "schema_version") ? &t4_format : NULL;
}
