/* The mean along some axes. */
#include "graph/ops/runs.h"

static void average_run(const struct node *node, const struct array *inputs,
			const struct element_run *run, void *const *outputs)
{
	uint64_t sum = 0;

	(void)node;
	if (is_real(inputs->type)) {
		store_real(inputs->type, outputs[0], run->number, run_mean(run, inputs));
		return;
	}
	for (int64_t i = 0; i < run->length; i++)
		sum += (uint64_t)array_integer(inputs, run_index(run, inputs, i));
	store_integer(inputs->type, outputs[0], run->number, (int64_t)sum / MAX(run->length, 1));
}

static void evaluate_mean(const struct node *node, const struct array *inputs, void *const *outputs)
{
	runs_evaluate(node, inputs, outputs, average_run);
}

static void emit_mean(const struct node *node, struct kernel *kernel)
{
	const struct tensor *x = node->inputs[0];
	size_t axes[MAX_RANK];
	size_t count = axes_in_memory_order(&x->array.extent, &x->layout.strides, axes);

	kernel_start_runs(kernel, "mean.h", node, (const char *[]){ "x" }, 0.25);
	/* Vectors go across the runs if that is how memory lies, and otherwise along each. */
	if (count > 0 && axes[count - 1] == kernel_column_axis(kernel))
		kernel->lanes = SUM_LANES;
	kernel_define(kernel, "IS_REAL %d", is_real(x->array.type));
}

const struct op mean_op = {
	.name = "Mean",
	.params_size = sizeof(struct reduction_params),
	.evaluate = evaluate_mean,
	.emit = emit_mean,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_type,
	.rounding = always_rounds_a_sum,
};
