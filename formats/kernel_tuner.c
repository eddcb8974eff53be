/* Kernel Tuner's cache files. */
#include "formats/format.h"
#include "formats/recordings/values.h"

/* Kernel Tuner takes a missing size as 1. One that is an expression tells us nothing. */
static void read_problem_size(const struct py_node *size, struct recording_facts *facts)
{
	static const char *const names[] = { "size_x", "size_y", "size_z" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct py_node *item = py_is(size, PY_ARRAY) ? py_item(size, i)
					     : i == 0		   ? size
								   : NULL;
		double number = item ? number_in(item) : json_object_size(facts->shape) > 0;

		if (is_size(number))
			add_dim(facts, names[i], number, true);
	}
}

static int read_cache_facts(const struct json_file *file, const struct py_node *first,
			    struct recording_facts *facts, struct error *err)
{
	const struct py_node *names = header_member(file, "tune_params_keys");

	(void)first, (void)err;
	add_string(&facts->kernel, header_member(file, "kernel_name"));
	add_string(&facts->device, header_member(file, "device_name"));
	add_string(&facts->objective, first_of(header_member(file, "objective")));
	facts->stated_goal = read_goal(file->header.nodes);
	facts->per_second = MILLISECONDS;
	if (!py_is(names, PY_ARRAY))
		names = header_member(file, "tune_params");
	for (const struct py_node *name = names ? names + 1 : NULL; name && name < py_next(names);
	     name = py_next(names->type == PY_OBJECT ? name + 1 : name))
		json_array_append_new(facts->param_names, py_string_to_json(name));
	read_problem_size(header_member(file, "problem_size"), facts);
	return 0;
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

static bool is_cache(const struct json_file *file)
{
	return file->records ? *file->records == '{' : header_member(file, "kernel_name") != NULL;
}

const struct format kernel_tuner_format = {
	.name = "kernel-tuner",
	.title = "Kernel Tuner caches",
	.json = { .recognise = is_cache,
		  .may_stay_open = true,
		  .read_facts = read_cache_facts,
		  .read_outcome = read_cache_outcome },
	.record_marks = { "\"time" },
};
