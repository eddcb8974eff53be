/* Products with constant weights, in bfloat16: if the user asks, or if both factors are of that
 * type. */
#include "graph/ops/conv.h"
#include "graph/ops/copy.h"
#include "graph/ops/quantised.h"
#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

/* A shorter sum does not repay the rounding of its terms. */
#define LEAST_DEPTH 16

static bool was_bfloat16(const struct tensor *x)
{
	while (source_of(x, &reshape_op))
		x = source_of(x, &reshape_op);
	x = operand(x, &fn_convert, 0);
	return x && x->array.type == BFLOAT16;
}

static bool fit_bfloat16(const struct tensor *weights)
{
	for (int64_t i = 0, count = tensor_elements(weights); i < count; i++)
		if (dtype_load(FLOAT32, weights->array.data, (size_t)i) & 0xffff)
			return false;
	return !weights->scales;
}

/* Winograd's method saves more than narrower products do. */
static bool gains(const struct node *node)
{
	const struct tensor *weights = node->inputs[PRODUCT_WEIGHTS];
	const struct op_task *task = node_task(node);

	if (node->op == &conv_op &&
	    (weights->array.extent.dims[1] < LEAST_DEPTH ||
	     (task->workspace_changes_rounding(node) && !node->sums_as_written)))
		return false;
	return tensor_elements(weights) >= LEAST_DEPTH * product_filters(node);
}

static int use_bfloat16(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		if (!run->options->has_bfloat16 || !node->op->epilogue ||
		    product_is_quantised(node) || !product_can_be_quantised(node) ||
		    node->inputs[PRODUCT_WEIGHTS]->role != CONSTANT || !gains(node))
			continue;
		if (!run->options->wants_bfloat16 && !(was_bfloat16(node->inputs[PRODUCT_DATA]) &&
						       fit_bfloat16(node->inputs[PRODUCT_WEIGHTS])))
			continue;
		if (product_take_bfloat16(run->graph, node, err) < 0)
			return fail_in_node(err, node);
		run->figures[0]++;
	}
	return 0;
}

const struct pass bfloat16_pass = {
	.name = "bfloat16",
	.run = use_bfloat16,
	.figures = { "products" },
};
