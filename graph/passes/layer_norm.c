/*
 * Before opset 17, a layer normalisation is spelt out in nine nodes:
 *
 *     centred = x - mean(x)
 *     y = centred / sqrt(mean(centred ** 2) + epsilon) * scale + shift
 */
#include "graph/passes/passes.h"

/* The matchers pass NULL through, so that a pattern reads as one expression. */
static struct tensor *operand(const struct tensor *tensor, enum function function, size_t index)
{
	return tensor && node_is_function(tensor->producer, function)
		       ? tensor->producer->inputs[index]
		       : NULL;
}

/* Of a sum or a product with a constant: the other operand. */
static struct tensor *beside_constant(const struct tensor *tensor, enum function function,
				      struct tensor **constant)
{
	size_t at = operand(tensor, function, 1) && operand(tensor, function, 1)->role == CONSTANT;

	*constant = operand(tensor, function, at);
	return *constant && (*constant)->role == CONSTANT ? operand(tensor, function, !at) : NULL;
}

static struct tensor *averaged(const struct tensor *tensor)
{
	return tensor && tensor->producer && tensor->producer->op == &mean_op
		       ? tensor->producer->inputs[0]
		       : NULL;
}

static struct tensor *squared(const struct tensor *tensor)
{
	const struct tensor *exponent = operand(tensor, FN_POW, 1);

	if (exponent && tensor_is_scalar_constant(exponent) && array_real(&exponent->array, 0) == 2)
		return operand(tensor, FN_POW, 0);
	return operand(tensor, FN_MUL, 0) == operand(tensor, FN_MUL, 1) ? operand(tensor, FN_MUL, 0)
									: NULL;
}

/* Returns x, and sets @settings, if @tensor is x normalised. */
static struct tensor *normalised(const struct tensor *tensor, struct settings *settings)
{
	struct tensor *centred = operand(tensor, FN_DIV, 0), *epsilon;
	struct tensor *x = operand(centred, FN_SUB, 0), *mean = operand(centred, FN_SUB, 1);
	struct tensor *variance =
		beside_constant(operand(operand(tensor, FN_DIV, 1), FN_SQRT, 0), FN_ADD, &epsilon);

	if (!x || averaged(mean) != x || squared(averaged(variance)) != centred ||
	    !tensor_is_scalar_constant(epsilon) ||
	    mean->producer->settings.axes != variance->producer->settings.axes)
		return NULL;
	memset(settings, 0, sizeof(*settings));
	settings->axes = mean->producer->settings.axes;
	settings->epsilon = (float)array_real(&epsilon->array, 0);
	return x;
}

static int fuse_layer_norms(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		const struct tensor *y = node->outputs[0];
		struct tensor *inputs[3];
		struct settings settings;

		inputs[0] = normalised(
			beside_constant(beside_constant(y, FN_ADD, &inputs[2]), FN_MUL, &inputs[1]),
			&settings);
		if (!inputs[0] || y->array.type != FLOAT32 ||
		    !extent_equal(&inputs[0]->array.extent, &y->array.extent))
			continue;
		node->op = &layer_norm_op;
		node->type = layer_norm_op.name;
		memcpy(&node->settings, &settings, sizeof(settings));
		if (node_set_inputs(run->graph, node, inputs, ARRAY_SIZE(inputs), err) < 0)
			return failure(err);
		run->figures[0]++;
	}
	if (run->figures[0] > 0)
		graph_remove_dead_nodes(run->graph);
	return 0;
}

const struct pass layer_norm_pass = { "layer-norm", fuse_layer_norms, false, { "recognised" } };
