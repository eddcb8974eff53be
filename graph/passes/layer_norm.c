/*
 * Before opset 17, a layer normalisation is spelt out in nine nodes:
 *
 *     centred = x - mean(x)
 *     y = centred / sqrt(mean(centred ** 2) + epsilon) * scale + shift
 */
#include "graph/ops/runs.h"
#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

static struct tensor *averaged(const struct tensor *tensor)
{
	const struct node *node = tensor ? tensor->producer : NULL;
	const struct reduction_params *params =
		node && node->op == &reduce_op ? node->params : NULL;

	return params && params->averages ? node->inputs[0] : NULL;
}

static unsigned axes_averaged(const struct tensor *mean)
{
	return ((const struct reduction_params *)mean->producer->params)->axes;
}

static struct tensor *squared(const struct tensor *tensor)
{
	if (number_in(operand(tensor, &fn_pow, 1)) == 2)
		return operand(tensor, &fn_pow, 0);
	return operand(tensor, &fn_mul, 0) == operand(tensor, &fn_mul, 1)
		       ? operand(tensor, &fn_mul, 0)
		       : NULL;
}

/* Returns x, and sets @params, if @tensor is x normalised. */
static struct tensor *normalised(const struct tensor *tensor, struct reduction_params *params)
{
	struct tensor *centred = operand(tensor, &fn_div, 0), *epsilon;
	struct tensor *x = operand(centred, &fn_sub, 0), *mean = operand(centred, &fn_sub, 1);
	struct tensor *variance = beside_constant(operand(operand(tensor, &fn_div, 1), &fn_sqrt, 0),
						  &fn_add, &epsilon);

	if (!x || averaged(mean) != x || squared(averaged(variance)) != centred ||
	    !tensor_is_scalar_constant(epsilon) || axes_averaged(mean) != axes_averaged(variance))
		return NULL;
	params->axes = axes_averaged(mean);
	params->epsilon = (float)array_real(&epsilon->array, 0);
	return x;
}

static int fuse_layer_norms(struct pass_run *run, struct error *err)
{
	(void)err;
	FOR_EACH_NODE(node, run->graph) {
		const struct tensor *y = node->outputs[0];
		struct tensor *inputs[3];
		struct reduction_params params, *own;

		inputs[0] = normalised(beside_constant(beside_constant(y, &fn_add, &inputs[2]),
						       &fn_mul, &inputs[1]),
				       &params);
		if (!inputs[0] || y->array.type != FLOAT32 ||
		    !extent_equal(&inputs[0]->array.extent, &y->array.extent))
			continue;
		own = node_set_op(run->graph, node, &layer_norm_op);
		own->axes = params.axes;
		own->epsilon = params.epsilon;
		node->type = layer_norm_op.name;
		node_set_inputs(run->graph, node, inputs, ARRAY_SIZE(inputs));
		run->figures[0]++;
	}
	if (run->figures[0] > 0)
		graph_remove_dead_nodes(run->graph);
	return 0;
}

const struct pass layer_norm_pass = {
	.name = "layer-norm",
	.run = fuse_layer_norms,
	.figures = { "recognised" },
};
