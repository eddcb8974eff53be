/* The model's results: --expect, --bin-out-dump, and whether all copies agree. */
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

#include "base/log.h"
#include "graph/io/io.h"
#include "graph/run/dump.h"
#include "graph/run/report.h"

#define MAX_PRINTED_ELEMENTS 16

double run_tolerance(const struct run *run, const struct dtype *type)
{
	return isnan(run->options.tolerance) ? fmax(type->tolerance, FLOAT32->tolerance)
					     : run->options.tolerance;
}

static int read_expected(struct run *run, size_t index, const char *value, struct error *err)
{
	const struct graph_output *output = &run->graph.outputs[index];
	const struct array *form = &output->tensor->array;

	if (run->expected[index].data)
		return fail_input(err, "--expect is given twice for the output '%s'", output->name);
	if (array_read(value, &(struct expectation){ form->type, true, form->extent, output->name },
		       &run->graph.arena, &run->expected[index], err) < 0)
		return fail_at(err, "--expect for the output '%s'", output->name);
	return 0;
}

/* An ONNX test_data_set, or what --bin-out-dump wrote. */
static int read_directory(struct run *run, const char *dir, struct error *err)
{
	autodump dump = dump_in(dir);

	for (size_t i = 0; i < run->graph.output_count; i++) {
		autofree char *tensor = format_string("%s/output_%zu.pb", dir, i);
		autofree char *npy = dump_next_path(&dump, run->graph.outputs[i].name);

		if (access(tensor, F_OK) < 0 && access(npy, F_OK) < 0)
			return fail_input(err, "--expect: there is neither %s nor %s", tensor, npy);
		if (read_expected(run, i, access(tensor, F_OK) == 0 ? tensor : npy, err) < 0)
			return failure(err);
	}
	return 0;
}

/* A value with no name is for the first output that has none yet. */
static int read_expect_option(struct run *run, const char *word, struct error *err)
{
	size_t count = run->graph.output_count, index = count;
	const char *value = word;
	struct stat status;

	if (stat(word, &status) == 0 && S_ISDIR(status.st_mode))
		return read_directory(run, word, err);
	for (size_t i = count; i-- > 0;) {
		const char *rest = value_after_name(word, run->graph.outputs[i].name);

		if (rest ? rest >= value : value == word && !run->expected[i].data) {
			value = rest ? rest : word;
			index = i;
		}
	}
	if (value == word && strchr(word, '=') && access(word, F_OK) < 0)
		return fail_input(err, "--expect %s names no output; the first is '%s'", word,
				  run->graph.outputs[0].name);
	if (index == count)
		return fail_input(err, "--expect %s is one too many for the model's %zu outputs",
				  word, count);
	return read_expected(run, index, value, err);
}

int run_read_expected(struct run *run, struct error *err)
{
	const char *word;

	run->expected = graph_alloc(&run->graph, run->graph.output_count, sizeof(*run->expected));
	for (size_t next = 0; (word = run_option_next(run->invocation, RUN_EXPECT, &next));)
		if (read_expect_option(run, word, err) < 0)
			return failure(err);
	return 0;
}

int run_fail_check(struct run *run, struct error *err)
{
	run->failed_checks++;
	if (!given(run, RUN_ONLY_WARN))
		return failure(err);
	log_warning("%s", err->message);
	return 0;
}

static int compare_copies(struct run *run, const struct graph_output *output,
			  const struct array *first, struct error *err)
{
	for (size_t copy = 1; copy < run->options.copies; copy++) {
		autoarena arena = { 0 };
		struct array other;
		double difference;

		if (instance_read(&run->copies[copy], output->tensor, &arena, &other, err) < 0)
			return failure(err);
		if (array_compare(&other, first, 0, &difference, err) < 0) {
			error_prefix(err, "copies 1 and %zu disagree on the output '%s'", copy + 1,
				     output->name);
			return run_fail_check(run, err);
		}
	}
	return 0;
}

static void add_in_one_line(struct text *text, const struct array *array)
{
	autotext lines = { 0 };
	const char *line;

	text_add_array(&lines, array);
	text_add(text, " =");
	for (char *rest = lines.data; (line = strsep(&rest, "\n"));)
		if (*line)
			text_printf(text, " %s", line + strspn(line, " "));
}

static void add_summary(struct text *text, const struct array *array)
{
	int64_t count = extent_count(&array->extent), largest = 0;
	double least = INFINITY;

	if (count <= MAX_PRINTED_ELEMENTS) {
		add_in_one_line(text, array);
		return;
	}
	for (int64_t i = 0; i < count; i++) {
		least = fmin(least, array_real(array, i));
		largest = array_real(array, i) > array_real(array, largest) ? i : largest;
	}
	text_printf(text, ", from %g to %g at element %" PRId64, least, array_real(array, largest),
		    largest);
}

/* A name must not be able to start a line of its own. */
static void add_description(struct text *text, const char *name, const struct array *array)
{
	if (has_control_character(name))
		text_add_quoted(text, name);
	else
		text_add(text, name);
	text_printf(text, ": %s", array_format(array->type, &array->extent).string);
	add_summary(text, array);
}

static json_t *output_to_json(const char *name, const struct array *array)
{
	json_t *shape = json_array();

	for (size_t axis = 0; axis < array->extent.rank; axis++)
		json_array_append_new(shape, json_integer(array->extent.dims[axis]));
	return json_pack("{s:s, s:s, s:o}", "name", name, "type", array->type->name, "shape",
			 shape);
}

static int compare_expected(struct run *run, size_t index, const struct array *array, json_t *entry,
			    struct error *err)
{
	const char *name = run->graph.outputs[index].name;
	double difference = INFINITY;
	bool matches = array_compare(array, &run->expected[index], run_tolerance(run, array->type),
				     &difference, err) == 0;

	json_object_set_new(entry, "matches", json_boolean(matches));
	if (isfinite(difference))
		json_object_set_new(entry, "difference", json_real(difference));
	if (!matches) {
		error_prefix(err, "the output '%s' is not as expected", name);
		return run_fail_check(run, err);
	}
	report_line(run, "  as expected, within %.2g of the largest value", difference);
	return 0;
}

/* Every output is dumped, even after one that is not as expected. */
int run_finish_outputs(struct run *run, struct error *err)
{
	autodump dump = dump_in(given(run, RUN_BIN_OUT_DUMP));
	json_t *list = json_array();
	struct error later;
	int status = 0;

	report_put(run, "outputs", list);
	for (size_t i = 0; i < run->graph.output_count; i++) {
		const struct graph_output *output = &run->graph.outputs[i];
		struct error *own = status < 0 ? &later : err;
		autotext line = { 0 };
		autoarena arena = { 0 };
		struct array array;

		if (instance_read(run->copies, output->tensor, &arena, &array, err) < 0 ||
		    dump_array(&dump, output->name, &array, err) < 0)
			return failure(err);
		json_array_append_new(list, output_to_json(output->name, &array));
		add_description(&line, output->name, &array);
		report_line(run, "output %s", text_string(&line));
		if (invocation_flush(run->invocation, err) < 0)
			return failure(err);
		if (compare_copies(run, output, &array, own) < 0 ||
		    (run->expected[i].data &&
		     compare_expected(run, i, &array, json_array_get(list, i), own) < 0))
			status = failure(err);
	}
	return status;
}
