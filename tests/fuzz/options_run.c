/* The options of `autotune run`, and how they bind the inputs of two small models. */
#include <inttypes.h>

#include "graph/onnx/onnx.h"
#include "graph/run/run.h"
#include "tests/fuzz/options.h"
#include "tests/support/notation.h"

/* Names that start alike or have colons, shared and open sizes, any rank, and a default. */
static const char many_inputs[] = "input x float32[n,3]; input x:0 int64[n,m]; input y int32[?,2]\n"
				  "input z float32; input w float32[2]; const w float32[2]\n"
				  "output x x:0 y";
static const char one_input[] = "input x float32[n,?]; output x";

struct loaded {
	struct text file; /* which the graph's constants lie in */
	struct run run;
};

static void loaded_free(struct loaded *loaded)
{
	graph_free(&loaded->run.graph);
	text_free(&loaded->file);
}

static void load(struct loaded *loaded, const char *name)
{
	struct model_summary summary;

	must(notation_compile(streq(name, "one") ? one_input : many_inputs, &loaded->file,
			      &fuzz_error) == 0);
	must(onnx_parse(name, (const uint8_t *)loaded->file.data, loaded->file.length,
			&loaded->run.graph, &summary, &fuzz_error) == 0);
}

static void check_settings(const struct run_options *options)
{
	size_t cores = (size_t)CPU_COUNT(&options->cores);

	must(options->threads >= 1 && options->copies >= 1 && options->seed >= 0);
	must(cores == 0 || cores == options->threads ||
	     cores == options->threads * options->copies);
	must(!(options->tolerance < 0) && options->range >= 0);
	must(options->tunes || (options->trials == 0 && options->budget == 0));
}

static void check_declared(const struct graph_input *input, json_t *symbols)
{
	const struct extent *extent = &input->tensor->array.extent;

	must(input->tensor->has_extent && extent_check(extent, &fuzz_error) == 0);
	must(!input->has_rank || extent->rank == input->declared.rank);
	for (size_t axis = 0; axis < input->declared.rank; axis++) {
		const char *symbol = input->symbols[axis];
		int64_t size = extent->dims[axis];

		must(input->declared.dims[axis] < 0 || input->declared.dims[axis] == size);
		if (symbol && !json_object_get(symbols, symbol))
			must(json_put(symbols, symbol, json_integer(size), &fuzz_error) == 0);
		must(!symbol || json_get_integer(symbols, symbol) == size);
	}
}

static void must_read_back(const struct graph *graph, const char *name)
{
	struct option_use shape = { .option = &run_option_specs[RUN_SHAPE] };
	struct invocation invocation = { .uses = &shape, .use_count = 1 };
	CLEANUP(loaded_free) struct loaded again = { .run.invocation = &invocation };
	autotext word = { 0 };

	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *tensor = graph->inputs[i].tensor;

		if (tensor->role != INPUT)
			continue;
		text_printf(&word, "%s=[", tensor->name);
		for (size_t axis = 0; axis < tensor->array.extent.rank; axis++)
			text_printf(&word, "%s%" PRId64, axis > 0 ? "," : "",
				    tensor->array.extent.dims[axis]);
		text_add(&word, "];");
	}
	shape.value = text_string(&word);
	load(&again, name);
	must(run_bind_inputs(&again.run, &fuzz_error) == 0);
	for (size_t i = 0; i < graph->input_count; i++)
		must(graph->inputs[i].tensor->role != INPUT ||
		     extent_equal(&graph->inputs[i].tensor->array.extent,
				  &again.run.graph.inputs[i].tensor->array.extent));
}

int check_run_words(struct invocation *invocation, struct error *err)
{
	CLEANUP(loaded_free) struct loaded loaded = { .run.invocation = invocation };
	autojson *symbols = json_object();
	struct run *run = &loaded.run;

	/* A value may be a path, and the host's files are not for reading. */
	for (size_t i = 0; i < invocation->use_count; i++)
		if (strchr(invocation->uses[i].value, '/'))
			return fail_input(err, "only the current directory is fuzzed");
	if (run_options_read(invocation, &run->options, err) < 0)
		return failure(err);
	check_settings(&run->options);
	load(&loaded, invocation->words[0]);
	if (run_bind_inputs(run, err) < 0)
		return failure(err);
	for (size_t i = 0; i < run->graph.input_count; i++)
		check_declared(&run->graph.inputs[i], symbols);
	must_read_back(&run->graph, invocation->words[0]);
	return run_read_expected(run, err);
}
