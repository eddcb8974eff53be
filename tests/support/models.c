#include "tests/support/models.h"

#include <math.h>

#include "base/file.h"
#include "graph/io/io.h"
#include "graph/onnx/onnx.h"
#include "graph/ops/evaluate.h"
#include "tests/support/notation.h"

#define TOLERANCE 2e-5

const struct pass_options host_options = { .is_host = true, .alignment = 64 };

int sandbox_enter_with_kernels(void **state)
{
	return sandbox_enter(state) < 0
		       ? -1
		       : setenv("AUTOTUNE_KERNEL_CACHE", build_path("tests/kernel-cache"), 1);
}

void need_pocl(void)
{
#ifndef HAVE_OPENCL
	skip();
#endif
	if (access(POCL_ICD, F_OK) < 0)
		skip();
	/* OpenCL drivers never free their compilers. */
	write_file("leaks", "leak:libpocl\nleak:libLLVM\nleak:libclang\n");
	setenv("LSAN_OPTIONS", "suppressions=leaks:print_suppressions=0", 1);
}

void write_model(const char *notation)
{
	autotext bytes = { 0 };

	assert_ok(notation_compile(notation, &bytes, &test_error));
	assert_ok(file_write("m.onnx", bytes.data, bytes.length, &test_error));
}

static int read_with(const char *notation, const struct pass_options *options, struct graph *graph,
		     struct error *err)
{
	struct model_summary summary;
	autotext bytes = { 0 };
	uint8_t *kept;

	if (notation_compile(notation, &bytes, err) < 0)
		return failure(err);
	kept = arena_alloc(&graph->arena, bytes.length, 1);
	if (!kept)
		return fail_memory(err);
	memcpy(kept, bytes.data, bytes.length);
	if (onnx_parse("m.onnx", kept, bytes.length, graph, &summary, err) < 0 ||
	    graph_seed_inputs(graph, err) < 0)
		return failure(err);
	return graph_apply_passes(graph, PASS_SHAPES, PASS_SHAPES + 1, options, NULL, err);
}

int model_read(const char *notation, struct graph *graph, struct error *err)
{
	return read_with(notation, &host_options, graph, err);
}

static void release_graph(void *graph)
{
	graph_free(graph);
}

struct graph *model_before(const char *notation, enum pass_id end)
{
	struct graph *graph = keep_until_end(calloc(1, sizeof(*graph)), free);

	assert_ok(model_read(notation, keep_until_end(graph, release_graph), &test_error));
	assert_ok(
		graph_apply_passes(graph, PASS_SHAPES + 1, end, &host_options, NULL, &test_error));
	return graph;
}

struct tensor *tensor_named(const struct graph *graph, const char *name)
{
	FOR_EACH_NODE(node, graph) {
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i] && streq(node->inputs[i]->name, name))
				return node->inputs[i];
		if (streq(node->outputs[0]->name, name))
			return node->outputs[0];
	}
	fail_test(__FILE__, __LINE__, "there is no tensor '%s'", name);
}

void truth_find(struct truth *truth, const char *notation)
{
	struct graph *graph = &truth->graph;
	double largest = 1;

	*truth = (struct truth){ .notation = notation };
	assert_ok(
		read_with(notation, &(struct pass_options){ .disabled = ~0U }, graph, &test_error));
	for (size_t i = 0; i < graph->output_count; i++)
		expect(tensor_evaluate(graph, graph->outputs[i].tensor, &test_error) == 0, "%s\n%s",
		       notation, test_error.message);
	FOR_EACH_NODE(node, graph) {
		const struct array *array = &node->outputs[0]->array;
		bool counts = array->data && array->type == FLOAT32;

		for (int64_t i = 0; counts && i < extent_count(&array->extent); i++)
			if (isfinite(array_float(array, i)))
				largest = fmax(largest, fabsf(array_float(array, i)));
	}
	truth->tolerance = TOLERANCE * largest;
}

static bool agrees(const struct truth *truth, const struct array *actual,
		   const struct array *wanted, int64_t index)
{
	double a = array_real(actual, index), b = array_real(wanted, index);

	if (!is_real(wanted->type))
		return array_integer(actual, index) == array_integer(wanted, index);
	return a == b || fabs(a - b) <= truth->tolerance || (isnan(a) && isnan(b));
}

void truth_check(const struct truth *truth, const struct array *outputs, const char *how)
{
	for (size_t i = 0; i < truth->graph.output_count; i++) {
		const struct graph_output *output = &truth->graph.outputs[i];
		const struct array *actual = &outputs[i], *wanted = &output->tensor->array;

		expect(actual->type == wanted->type &&
			       extent_equal(&actual->extent, &wanted->extent),
		       "%s\n%s: '%s' is %s", truth->notation, how, output->name,
		       array_format(actual->type, &actual->extent).string);
		for (int64_t j = 0; j < extent_count(&wanted->extent); j++)
			expect(agrees(truth, actual, wanted, j),
			       "%s\n%s: element %lld of '%s' is %.9g, not %.9g", truth->notation,
			       how, (long long)j, output->name, array_real(actual, j),
			       array_real(wanted, j));
	}
}

const struct truth *truth_of(const char *notation)
{
	struct truth *truth = keep_until_end(calloc(1, sizeof(*truth)), free);

	keep_until_end(&truth->graph, release_graph);
	truth_find(truth, notation);
	return truth;
}

struct optimised optimise(const char *notation, unsigned disabled)
{
	struct optimised optimised = { .graph = model_before(notation, PASS_SHAPES), .types = "" };
	struct pass_options options = host_options;
	struct array *outputs;

	options.disabled = disabled;
	assert_ok(graph_apply_passes(optimised.graph, PASS_SHAPES + 1, PASS_COUNT, &options,
				     optimised.results, &test_error));
	assert_ok(graph_simulate(optimised.graph, &outputs, &test_error));
	truth_check(truth_of(notation), outputs, "simulated");
	FOR_EACH_NODE(node, optimised.graph)
		optimised.types =
			format("%s%s%s", optimised.types, node->previous ? " " : "", node->type);
	return optimised;
}

int64_t figure_of(const struct optimised *optimised, enum pass_id pass, const char *name)
{
	int index = name_index(passes[pass]->figures, ARRAY_SIZE(passes[pass]->figures), name);

	expect(index >= 0, "the pass %s has no figure %s", passes[pass]->name, name);
	return optimised->results[pass].figures[index];
}

/* Returns the options that give them. */
static const char *write_inputs(const struct graph *graph)
{
	const char *options = "";

	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *input = graph->inputs[i].tensor;

		assert_ok(
			array_write_npy(format("%s.npy", input->name), &input->array, &test_error));
		options = format("%s --input %s=%s.npy", options, input->name, input->name);
	}
	return options;
}

json_t *run_against(const struct truth *truth, const char *dir, const char *options)
{
	const struct graph *graph = &truth->graph;
	autoarena arena = { 0 };
	struct array *outputs = arena_alloc(&arena, graph->output_count, sizeof(*outputs));
	struct ran ran;

	write_model(truth->notation);
	ran = run("autotune run m.onnx --json --iter 1 --bin-out-dump %s %s %s", dir,
		  write_inputs(graph), options);
	expect(ran.status == 0, "%s\n%s: status %d: %s", truth->notation, options, ran.status,
	       ran.err);
	for (size_t i = 0; i < graph->output_count; i++)
		assert_ok(array_read(
			format("%s/%s.npy", dir, graph->outputs[i].name),
			&(struct expectation){ .type = graph->outputs[i].tensor->array.type },
			&arena, &outputs[i], &test_error));
	truth_check(truth, outputs, format("with '%s'", options));
	return ran.json;
}
