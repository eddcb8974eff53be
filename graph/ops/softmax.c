/* Exponentials, scaled so that those along some axes add up to 1. */
#include <math.h>

#include "graph/ops/runs.h"

#define LONGEST_SHORT_RUN 63

static void softmax_of_run(const struct node *node, const struct array *inputs,
			   const struct element_run *run, void *const *outputs)
{
	double largest = -INFINITY, sum = 0;

	(void)node;
	for (int64_t i = 0; i < run->length; i++)
		largest = fmax(largest, run_element(run, inputs, i));
	for (int64_t i = 0; i < run->length; i++)
		sum += exp(run_element(run, inputs, i) - largest);
	for (int64_t i = 0; i < run->length; i++)
		store_real(inputs->type, outputs[0], run_index(run, inputs, i),
			   exp(run_element(run, inputs, i) - largest) / sum);
}

static void evaluate_softmax(const struct node *node, const struct array *inputs,
			     void *const *outputs)
{
	runs_evaluate(node, inputs, outputs, softmax_of_run);
}

static void emit_softmax(const struct node *node, struct kernel *kernel)
{
	const struct reduction_params *params = node->params;
	struct extent starts;
	bool is_short = kernel->is_for_host && !kernel->keeps_one_body &&
			first_run(&node->inputs[0]->array.extent, params->axes, &starts).length <=
				LONGEST_SHORT_RUN;

	kernel_start_runs(kernel, is_short ? "short_softmax.h" : "softmax.h", node,
			  (const char *[]){ "x" }, 1.5);
	if (!is_short)
		return;
	kernel->lanes = SUM_LANES;
	kernel_define(kernel, "LONGEST %d", LONGEST_SHORT_RUN);
}

const struct op softmax_op = {
	.name = "Softmax",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_softmax,
	.emit = emit_softmax,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_shape,
	.rounding = always_rounds_a_sum,
};
