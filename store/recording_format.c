#include "store/recording_format.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "core/statistics.h"

#define NOT_TRIED (-1)
#define MILLISECONDS 1e3
/* What early versions of Kernel Tuner gave as the time of a failure. */
#define FAILED_TIME 1e20

/* Kernel Tuner's words for an outcome, then T4's. Converted files mix them. */
static const struct verdict {
	const char *word;
	int status;
	const char *reason;
} verdicts[] = {
	{ "CompilationFailedConfig", TRIAL_COMPILE, "it did not compile" },
	{ "RuntimeFailedConfig", TRIAL_LAUNCH, "it did not run" },
	{ "InvalidConfig", NOT_TRIED, "" },
	{ "correct", TRIAL_OK, "" },
	{ "compile", TRIAL_COMPILE, "it did not compile" },
	{ "runtime", TRIAL_LAUNCH, "it did not run" },
	{ "correctness", TRIAL_WRONG, "its output was wrong" },
	{ "timeout", TRIAL_TIMEOUT, "it ran out of time" },
	{ "constraints", NOT_TRIED, "" },
};

static void add_string(struct text *text, const struct py_node *node)
{
	if (py_is(node, PY_STRING))
		text_add_py_string(text, node);
}

json_t *py_string_to_json(const struct py_node *string)
{
	autotext text = { 0 };

	add_string(&text, string);
	return text.failed ? NULL : json_text(text_string(&text));
}

/* In any case, and with any spaces around it. */
static bool is_word(const struct py_node *node, const char *word)
{
	const char *at = py_is(node, PY_STRING) ? node->text + 1 : NULL;
	size_t length = strlen(word);

	if (!at || strncasecmp(at += strspn(at, " "), word, length) != 0)
		return false;
	return at + length + strspn(at + length, " ") == node->text + node->length - 1;
}

/* A number, in quotes or not. NaN for all else. */
static double number_in(const struct py_node *node)
{
	double number;
	char *end;

	if (!py_is(node, PY_STRING))
		return py_is(node, PY_NUMBER) ? py_number(node) : NAN;
	number = read_real(node->text + 1, &end);
	return end > node->text + 1 && end == node->text + node->length - 1 ? number : NAN;
}

static bool is_size(double number)
{
	return number >= 1 && number < 0x1p53 && number == floor(number);
}

static int add_dim(struct recording_facts *facts, const char *name, double value, bool may_vary,
		   struct error *err)
{
	if (json_put(facts->shape, name, json_integer((json_int_t)value), err) < 0)
		return failure(err);
	return may_vary ? json_push(facts->sizes, json_text(name), err) : 0;
}

static const struct verdict *find_verdict(const struct py_node *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
		if (is_word(word, verdicts[i].word))
			return &verdicts[i];
	return NULL;
}

/* Text such as "1,5" or "12 ms" is a faulty number, and no failure. */
static bool names_failure(const struct py_node *node)
{
	return py_is(node, PY_STRING) && node->length > 2 && isnan(number_in(node)) &&
	       !isdigit((unsigned char)node->text[1]) && !is_word(node, "nan");
}

static bool tells_failure(const struct py_node *result)
{
	double number = number_in(result);

	return names_failure(result) || (isfinite(number) && fabs(number) >= FAILED_TIME);
}

static int read_failure(const struct py_node *word, struct outcome *out)
{
	const struct verdict *verdict = find_verdict(word);

	if (verdict && verdict->status == NOT_TRIED)
		return 0;
	if (verdict && verdict->status != TRIAL_OK)
		outcome_fail(out, (enum trial_status)verdict->status, "%s", verdict->reason);
	else
		outcome_fail(out, TRIAL_LAUNCH, "its tuner gave %.*s", (int)MIN(word->length, 200),
			     word->text);
	return 1;
}

/* Sets the count and the spread, and gives the mean, unless one of them is no time. */
static int read_samples(const struct py_node *times, struct outcome *out, double *mean,
			struct error *err)
{
	size_t count = py_is(times, PY_ARRAY) ? times->count : 0;
	autofree double *samples = calloc(count + 1, sizeof(*samples));
	const struct py_node *time = count > 0 ? times + 1 : NULL;
	double sum = 0;

	if (!samples)
		return fail_memory(err);
	for (size_t i = 0; i < count; i++, time = py_next(time)) {
		samples[i] = number_in(time);
		if (!(samples[i] > 1 / FAILED_TIME && samples[i] < FAILED_TIME))
			return 0;
		sum += samples[i];
	}
	if (count > 0) {
		*mean = sum / (double)count;
		out->samples = (unsigned)count;
		out->spread = relative_spread(samples, count);
	}
	return 0;
}

static int read_time(const struct py_node *time, const struct py_node *times, double per_second,
		     struct outcome *out, struct error *err)
{
	double number = number_in(time), mean = NAN;

	if (tells_failure(time))
		return read_failure(time, out);
	*out = (struct outcome){ .status = TRIAL_OK };
	if (read_samples(times, out, &mean, err) < 0)
		return failure(err);
	out->seconds = (time ? number : mean) / per_second;
	if (out->seconds > 0 && isnormal(out->seconds))
		return 1;
	if (!time)
		return fail_input(err, "it has no time");
	return fail_input(err, "it succeeded, but %.*s is no time above zero",
			  (int)MIN(time->length, 40), time->text);
}

static int read_figure(const struct py_node *figure, const char *name, struct outcome *out,
		       struct error *err)
{
	double number = number_in(figure);

	if (tells_failure(figure))
		return read_failure(figure, out);
	*out = (struct outcome){ .status = TRIAL_OK, .has_figure = true, .figure = number };
	return isfinite(number) ? 1
				: fail_input(err, "it succeeded, but has no finite %.100s", name);
}

/* The single run times say nothing of another objective. */
static int read_result(const struct recording_facts *facts, const struct py_node *value,
		       const struct py_node *run_times, double per_second, struct outcome *out,
		       struct error *err)
{
	if (facts->goal != GOAL_TIME)
		return read_figure(value, facts->objective.data, out, err);
	return read_time(value, is_run_time(facts->objective.data) ? run_times : NULL, per_second,
			 out, err);
}

/* Of several objectives, the first ranks. */
static const struct py_node *first_of(const struct py_node *node)
{
	return py_is(node, PY_ARRAY) ? py_item(node, 0) : node;
}

/* Kernel Tuner's own word for it, or that of our export. */
static const char *read_goal(const struct py_node *header)
{
	const struct py_node *higher = first_of(py_member(header, "objective_higher_is_better"));

	if (py_is(higher, PY_BOOL))
		return goal_name(py_number(higher) != 0 ? GOAL_MAXIMISE : GOAL_MINIMISE);
	for (enum goal goal = GOAL_MINIMISE; goal <= GOAL_MAXIMISE; goal++)
		if (is_word(py_member(header, "goal"), goal_name(goal)))
			return goal_name(goal);
	return NULL;
}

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

static bool is_invalid(const struct py_node *record)
{
	const struct py_node *invalidity = py_member(record, "invalidity");
	const struct verdict *verdict = find_verdict(invalidity);

	return verdict ? verdict->status != TRIAL_OK : names_failure(invalidity);
}

/* A failure has nothing to rank, and may name any objective. */
static void read_t4_objective(const struct py_node *record, struct recording_facts *facts)
{
	const struct py_node *name = first_of(py_member(record, "objectives"));

	if (is_invalid(record) || !py_is(name, PY_STRING))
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

	if (is_invalid(record))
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
	static const struct recording_format t4 = {
		.read_facts = read_t4_facts,
		.read_objective = read_t4_objective,
		.config_key = "configuration",
		.read_outcome = read_t4_outcome,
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
	return file->records || header_member(file, "schema_version") ? &t4 : NULL;
}
