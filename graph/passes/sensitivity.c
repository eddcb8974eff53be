/* Finds the tensors whose last bits can grow into a visible change of the model's results. */
#include <math.h>

#include "graph/passes/passes.h"

static bool is_large(const struct tensor *tensor, float bound)
{
	return tensor->role == CONSTANT && !(array_largest(&tensor->array) < bound);
}

static bool has_tiny_element(const struct tensor *tensor)
{
	for (int64_t i = 0; tensor->role == CONSTANT && i < tensor_elements(tensor); i++)
		if (fabs(array_real(&tensor->array, i)) < 1 / LARGE_SCALE)
			return true;
	return false;
}

/* The mean is measured against the deviation, and a channel that is switched off hardly counts. */
static bool norm_shifts_far(const struct node *norm)
{
	const struct tensor *scale = norm->inputs[1], *mean = norm->inputs[3],
			    *variance = norm->inputs[4];
	double bound;

	if (scale->role != CONSTANT || mean->role != CONSTANT || variance->role != CONSTANT)
		return false;
	bound = LARGE_SHIFT * array_largest(&scale->array);
	for (int64_t i = 0; i < tensor_elements(mean); i++)
		if (fabs(channel_value(mean, i) * channel_value(scale, i)) >
		    bound * sqrt(channel_value(variance, i) + channel_value(norm->inputs[5], 0)))
			return true;
	return is_large(norm->inputs[2], LARGE_SHIFT);
}

static bool shifts_far(const struct node *node)
{
	if (node_is_function(node, FN_ADD) || node_is_function(node, FN_SUB))
		return is_large(node->inputs[0], LARGE_SHIFT) ||
		       is_large(node->inputs[1], LARGE_SHIFT);
	return node_is_function(node, FN_BATCH_NORM) && norm_shifts_far(node);
}

static bool is_natural_number(const struct tensor *tensor)
{
	double value = tensor_is_scalar_constant(tensor) ? array_real(&tensor->array, 0) : -1;

	return value >= 0 && value == floor(value);
}

/* Whether the node's result can change far more than this input does, as near a pole. */
static bool amplifies(const struct node *node, size_t input)
{
	if (node_is_function(node, FN_MUL))
		return is_large(node->inputs[!input], LARGE_SCALE);
	if (node_is_function(node, FN_DIV))
		return input == 1 || has_tiny_element(node->inputs[1]);
	if (node_is_function(node, FN_POW))
		return !is_natural_number(node->inputs[1]);
	return node_is_function(node, FN_SQRT) || shifts_far(node);
}

static bool jumps(const struct node *node, enum sensitivity of_result)
{
	if (node->op == &pool_op)
		return node->outputs[1] && node->outputs[1]->uses > 0;
	/* A tensor is compared with itself to find NaN. */
	if (node_is_function(node, FN_EQUAL))
		return node->inputs[0] != node->inputs[1];
	/* Adding a large number and taking it away again is a way to round. */
	return node_is_function(node, FN_CAST) || node_is_function(node, FN_REMAINDER) ||
	       (of_result == AMPLIFIED && shifts_far(node));
}

static bool rounds_a_sum(const struct node *node)
{
	return node->op == &conv_op || node->op == &matmul_op || node->op == &mean_op ||
	       node->op == &softmax_op || node->op == &layer_norm_op || node->op == &lrn_op ||
	       (node->op == &pool_op && node->settings.averages);
}

static enum sensitivity of_input(const struct node *node, size_t input, enum sensitivity of_result)
{
	if (of_result == DISCONTINUOUS || jumps(node, of_result))
		return DISCONTINUOUS;
	if (amplifies(node, input))
		return AMPLIFIED;
	return rounds_a_sum(node) ? SMOOTH : of_result;
}

void graph_find_sensitivity(struct graph *graph)
{
	FOR_EACH_NODE_BACKWARDS(node, graph) {
		enum sensitivity of_result = SMOOTH;

		for (size_t i = 0; i < MAX_OUTPUTS; i++)
			if (node->outputs[i])
				of_result = MAX(of_result, node->outputs[i]->sensitivity);
		for (size_t i = 0; i < node->input_count; i++) {
			struct tensor *input = node->inputs[i];

			if (input && input->role != CONSTANT && input->array.type == FLOAT32) {
				enum sensitivity here = of_input(node, i, of_result);

				input->sensitivity = MAX(input->sensitivity, here);
			}
		}
		node->settings.sums_as_written = node->op == &conv_op && of_result != SMOOTH;
	}
}
