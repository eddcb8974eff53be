/* Layer normalisation along some axes. */
#include <math.h>

#include "graph/ops/runs.h"

static void normalise_run(const struct node *node, const struct array *inputs,
			  const struct element_run *run, void *const *outputs)
{
	const struct reduction_params *params = node->params;
	double mean = run_mean(run, inputs), squares = 0, factor;

	for (int64_t i = 0; i < run->length; i++)
		squares += pow(run_element(run, inputs, i) - mean, 2);
	factor = 1 / sqrt(squares / (double)run->length + params->epsilon);
	for (int64_t i = 0; i < run->length; i++)
		store_real(inputs->type, outputs[0], run_index(run, inputs, i),
			   (run_element(run, inputs, i) - mean) * factor *
					   run_element(run, &inputs[1], i) +
				   (node->inputs[2] ? run_element(run, &inputs[2], i) : 0));
	if (node->outputs[1])
		store_real(inputs->type, outputs[1], run->number, mean);
	if (node->outputs[2])
		store_real(inputs->type, outputs[2], run->number, factor);
}

static void evaluate_layer_norm(const struct node *node, const struct array *inputs,
				void *const *outputs)
{
	runs_evaluate(node, inputs, outputs, normalise_run);
}

static void emit_layer_norm(const struct node *node, struct kernel *kernel)
{
	const struct reduction_params *params = node->params;

	kernel_start_runs(kernel, "layer_norm.h", node, (const char *[]){ "x", "scale", "shift" },
			  1.5);
	kernel_define(kernel, "EPSILON %s", literal_of_float(params->epsilon).string);
	kernel_define(kernel, "AS_WRITTEN %d", node->sums_as_written);
	if (node->outputs[1])
		kernel_write(kernel, "means", node->outputs[1]);
	if (node->outputs[2])
		kernel_write(kernel, "factors", node->outputs[2]);
}

const struct op layer_norm_op = {
	.name = "LayerNormalization",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_layer_norm,
	.emit = emit_layer_norm,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_shape,
	.rounding = always_rounds_a_sum,
};
