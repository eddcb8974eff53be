/* Operations that no pass has heard of go through all of them, and run, by what their rows say. */
#include <math.h>

#include "graph/exec/launch.h"
#include "graph/exec/transfer.h"
#include "graph/io/io.h"
#include "graph/ops/evaluate.h"
#include "graph/ops/kernel.h"
#include "graph/ops/map.h"
#include "tests/support/models.h"

struct flip_params {
	size_t axis;
};

static void evaluate_flip(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct flip_params *params = node->params;
	int64_t size = inputs->extent.dims[params->axis];
	int64_t step = strides_row_major(&inputs->extent).of[params->axis];

	for (int64_t i = 0; i < extent_count(&inputs->extent); i++)
		store_real(inputs->type, outputs[0], i,
			   array_real(inputs, i + (size - 1 - 2 * (i / step % size)) * step));
}

static void emit_flip(const struct node *node, struct kernel *kernel)
{
	const struct flip_params *params = node->params;
	const struct tensor *x = node->inputs[0], *y = node->outputs[0];
	struct strides strides[] = { y->layout.strides, x->layout.strides };
	int64_t *step = &strides[1].of[params->axis];

	kernel_define_size(kernel, (x->array.extent.dims[params->axis] - 1) * *step, "LAST");
	*step = -*step;
	kernel_start(kernel, "map.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	kernel_define(kernel, "STATEMENTS(lane) y[Y_AT(lane)] = x[LAST + X_AT(lane)]");
}

static const struct op flip_op = {
	.name = "Flip",
	.params_size = sizeof(struct flip_params),
	.evaluate = evaluate_flip,
	.emit = emit_flip,
	.is_pure = true,
};

REAL_FUNCTION(magnitude, fabs(v[0].real), 1, "$0 < 0 ? -$0 : $0", 0.1);

/* For square matrices: the second input times the first. */
static void evaluate_premultiply(const struct node *node, const struct array *inputs,
				 void *const *outputs)
{
	int64_t n = inputs->extent.dims[0];

	(void)node;
	for (int64_t i = 0; i < n * n; i++) {
		double sum = 0;

		for (int64_t k = 0; k < n; k++)
			sum += array_real(&inputs[1], i / n * n + k) *
			       array_real(&inputs[0], k * n + i % n);
		store_real(inputs->type, outputs[0], i, sum);
	}
}

static json_t *premultiply_shape(const struct node *node, const struct task *task)
{
	json_int_t n = node->inputs[0]->array.extent.dims[0];

	(void)task;
	return json_pack("{s:I, s:I, s:I, s:b}", "m", n, "n", n, "k", n, "const_b",
			 node->inputs[0]->role == CONSTANT);
}

static const struct op_task *premultiply_task(const struct node *node)
{
	static const struct task_argument inputs[] = { { "b", ROW_MAJOR }, { "a", ROW_MAJOR } };
	static const struct op_task task = {
		"gemm", inputs, { "c", ROW_MAJOR }, .shape = premultiply_shape
	};

	(void)node;
	return &task;
}

static const struct op premultiply_op = {
	.name = "Premultiply",
	.evaluate = evaluate_premultiply,
	.task = premultiply_task,
};

/* Operators that give the right shapes stand in for the three. A flip is named after its axis. */
static struct graph *with_new_operations(const char *notation)
{
	struct graph *graph = model_before(notation, PASS_SHAPES + 1);

	FOR_EACH_NODE(node, graph) {
		if (streq(node->type, "Softmax")) {
			struct flip_params *params = node_set_op(graph, node, &flip_op);

			params->axis = after_prefix(node->name, "columns") != NULL;
		} else if (streq(node->type, "Erf")) {
			node_set_function(graph, node, &fn_magnitude, FLOAT32);
		} else if (streq(node->type, "Div")) {
			node_set_op(graph, node, &premultiply_op);
		}
	}
	return graph;
}

static struct array result_on_cpu(struct graph *graph, const char **workload)
{
	CLEANUP(runtime_free) struct runtime runtime = { 0 };
	CLEANUP(layers_free) struct layers layers = { 0 };
	autoschedule schedule = { 0 };
	autoinstance instance = { 0 };
	struct array result;

	assert_ok(runtime_find(&runtime, "cpu", 1, &test_error));
	assert_ok(layers_find(&layers, graph, &runtime, &test_error));
	for (struct layer *layer = layers.items; layer < layers.items + layers.count; layer++) {
		assert_ok(filter_default(&(struct filter){ 0 }, layer->workload, &layer->config,
					 &test_error));
		*workload = format("%s", layer->words);
	}
	assert_ok(schedule_make(&schedule, graph, &layers, &runtime, false, &test_error));
	assert_ok(instance_open(&instance, &schedule, &test_error));
	assert_ok(instance_load(&instance, 1, &test_error));
	assert_ok(instance_run(&instance, &test_error));
	assert_ok(instance_read(&instance, graph->outputs[0].tensor, &graph->arena, &result,
				&test_error));
	return result;
}

/* Checks that the passes leave the nodes @types, and the result. Returns the workload, if any. */
static const char *check_model(const char *notation, const char *types)
{
	struct graph *plain = with_new_operations(notation), *graph = with_new_operations(notation);
	const char *left = "", *workload = "";
	struct array result;
	double difference;

	assert_ok(tensor_evaluate(plain, plain->outputs[0].tensor, &test_error));
	assert_ok(graph_apply_passes(graph, PASS_SHAPES + 1, PASS_COUNT, &host_options, NULL,
				     &test_error));
	FOR_EACH_NODE(node, graph)
		left = format("%s%s%s", left, *left ? " " : "", node->op->name);
	assert_string_equal(left, types);
	result = result_on_cpu(graph, &workload);
	assert_ok(array_compare(&result, &plain->outputs[0].tensor->array, 1e-5, &difference,
				&test_error));
	return workload;
}

static void a_new_operation_is_merged_by_its_parameters_and_reads_views(STATE)
{
	check_model("input x float32[3,5]; t = Transpose x; rows = Softmax t; rows2 = Softmax t;"
		    "columns = Softmax t; y = Concat rows columns rows2 axis=0; output y",
		    "Select Flip Flip Concat");
}

static void a_new_function_is_fused_with_its_neighbours(STATE)
{
	check_model("input x float32[3,5]; a = Tanh x; b = Erf a; y = Mul b x; output y", "Map");
}

static void a_new_task_gets_its_layouts_its_workload_and_its_packed_input(STATE)
{
	assert_contains(
		check_model(
			"input x float32[9,9]; t = Transpose x; y = Div float32[9,9] t; output y",
			"Select Copy Premultiply"),
		"gemm m=9 n=9 k=9 const_b=1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		MODEL_TEST(a_new_operation_is_merged_by_its_parameters_and_reads_views),
		MODEL_TEST(a_new_function_is_fused_with_its_neighbours),
		MODEL_TEST(a_new_task_gets_its_layouts_its_workload_and_its_packed_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
