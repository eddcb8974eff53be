#include "store/recording_format.h"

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

static const struct unit {
	const char *symbol, *prefix;
	double per_second;
} units[] = {
	{ "s", "sec", 1 },	{ "ms", "mil", MILLISECONDS }, /* with one l or two */
	{ "us", "micro", 1e6 }, { "µs", "μs", 1e6 },	       { "ns", "nano", 1e9 },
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

static bool is_word(const struct py_node *node, const char *word)
{
	return py_is(node, PY_STRING) && node->length == strlen(word) + 2 &&
	       strncasecmp(node->text + 1, word, node->length - 2) == 0;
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

static bool names_failure(const struct py_node *node)
{
	return py_is(node, PY_STRING) && node->length > 2 && isnan(number_in(node)) &&
	       !is_word(node, "nan");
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

	if (names_failure(time) || (isfinite(number) && number >= FAILED_TIME))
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
	add_string(&facts->objective, header_member(file, "objective"));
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
	const struct py_node *failure_word = py_member(record, "__error__");

	if (!names_failure(failure_word))
		failure_word = py_member(record, text_string(&facts->objective));
	if (names_failure(failure_word))
		return read_failure(failure_word, out);
	return read_time(py_member(record, "time"), py_member(record, "times"), facts->per_second,
			 out, err);
}

/* Leaves *@per_second alone if no unit is given. */
static int read_unit(const struct py_node *unit, double *per_second, struct error *err)
{
	autotext text = { 0 };

	add_string(&text, unit);
	if (text.length == 0)
		return text_check(&text, err);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(text.data, units[i].symbol) == 0 ||
		    strncasecmp(text.data, units[i].prefix, strlen(units[i].prefix)) == 0) {
			*per_second = units[i].per_second;
			return 0;
		}
	}
	return fail_input(err, "its unit of time, '%.40s', is none of s, ms, us and ns", text.data);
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
	const struct py_node *metadata = header_member(file, "metadata");

	if (py_member(first, "task") && py_member(first, "target"))
		return fail_input(err, "its results are of several workloads or machines, whose "
				       "times cannot be compared; export one at a time");
	add_string(&facts->kernel, py_member(metadata, "task"));
	add_string(&facts->target, py_member(metadata, "target"));
	add_string(&facts->device, py_member(metadata, "device"));
	facts->api = is_word(py_member(metadata, "compute_api"), "opencl") ? "opencl" : NULL;
	facts->quotes_numbers = is_word(py_member(metadata, "autotuner"), "KTT");
	facts->per_second = MILLISECONDS;
	if (read_unit(py_member(metadata, "timeunit"), &facts->per_second, err) < 0)
		return failure(err);
	return read_t4_shape(metadata, facts, err);
}

static const struct py_node *find_time(const struct py_node *measurements)
{
	if (!py_is(measurements, PY_ARRAY))
		return NULL;
	for (const struct py_node *at = measurements + 1; at < py_next(measurements);
	     at = py_next(at))
		if (is_word(py_member(at, "name"), "time"))
			return at;
	return NULL;
}

static int read_t4_outcome(const struct recording_facts *facts, const struct py_node *record,
			   struct outcome *out, struct error *err)
{
	const struct py_node *invalidity = py_member(record, "invalidity");
	const struct py_node *time = find_time(py_member(record, "measurements"));
	const struct verdict *verdict = find_verdict(invalidity);
	double per_second = facts->per_second;

	if (verdict ? verdict->status != TRIAL_OK : names_failure(invalidity))
		return read_failure(invalidity, out);
	if (py_number(py_member(record, "correctness")) == 0 &&
	    !names_failure(py_member(time, "value"))) {
		outcome_fail(out, TRIAL_WRONG, "its output was wrong");
		return 1;
	}
	if (read_unit(py_member(time, "unit"), &per_second, err) < 0)
		return failure(err);
	return read_time(py_member(time, "value"),
			 py_member(py_member(record, "times"), "runtimes"), per_second, out, err);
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
	return read_time(py_member(record, "time"), NULL, facts->per_second, out, err);
}

const struct recording_format *recording_format_of(const struct recording_file *file)
{
	static const struct recording_format cache = { true, read_cache_facts, NULL,
						       read_cache_outcome },
					     t4 = { false, read_t4_facts, "configuration",
						    read_t4_outcome },
					     clblast = { false, read_clblast_facts, "parameters",
							 read_clblast_outcome };

	if (file->records ? *file->records == '{' : header_member(file, "kernel_name") != NULL)
		return &cache;
	if (header_member(file, "kernel_family"))
		return &clblast;
	return file->records || header_member(file, "schema_version") ? &t4 : NULL;
}
