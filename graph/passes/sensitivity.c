/* Finds the tensors whose last bits can grow into a visible change of the model's results. */
#include <math.h>

#include "graph/ops/map.h"
#include "graph/passes/pass.h"

static bool is_large(const struct tensor *tensor, float bound)
{
	return tensor->role == CONSTANT && tensor->array.type == FLOAT32 &&
	       !(array_largest(&tensor->array) < bound);
}

static bool has_tiny_element(const struct tensor *tensor)
{
	for (int64_t i = 0; tensor->role == CONSTANT && i < tensor_elements(tensor); i++)
		if (fabs(array_real(&tensor->array, i)) < 1 / LARGE_SCALE)
			return true;
	return false;
}

static bool is_constant_for(const struct tensor *tensor, int64_t channels)
{
	return tensor->role == CONSTANT &&
	       (tensor_elements(tensor) == 1 || tensor_elements(tensor) == channels);
}

/* The mean is measured against the deviation, and a channel that is switched off hardly counts. */
static bool norm_shifts_far(const struct node *norm)
{
	const struct tensor *scale = norm->inputs[1], *mean = norm->inputs[3],
			    *variance = norm->inputs[4];
	int64_t channels = MAX(tensor_elements(mean), tensor_elements(variance));
	double bound;

	if (!is_constant_for(scale, channels) || !is_constant_for(mean, channels) ||
	    !is_constant_for(variance, channels))
		return false;
	bound = LARGE_SHIFT * array_largest(&scale->array);
	for (int64_t i = 0; i < channels; i++)
		if (fabs(channel_value(mean, i) * channel_value(scale, i)) >
		    bound * sqrt(channel_value(variance, i) + channel_value(norm->inputs[5], 0)))
			return true;
	return is_large(norm->inputs[2], LARGE_SHIFT);
}

static bool is_shift(const struct node *node)
{
	return node_function(node) == &fn_add || node_function(node) == &fn_sub;
}

static bool shifts_far(const struct node *node)
{
	if (is_shift(node))
		return is_large(node->inputs[0], LARGE_SHIFT) ||
		       is_large(node->inputs[1], LARGE_SHIFT);
	return node_function(node) == &fn_batch_norm && norm_shifts_far(node);
}

static bool has_large_bias(const struct node *node)
{
	const struct tensor *bias = node->op->epilogue ? *node->op->epilogue(node).bias : NULL;

	return bias && is_large(bias, LARGE_SHIFT);
}

/* An input or a computed scalar may have any size. Other results are as large as their peers. */
static bool may_be_large(const struct tensor *tensor)
{
	return tensor->role == INPUT || is_large(tensor, LARGE_SHIFT) ||
	       (tensor->role == COMPUTED && tensor_elements(tensor) == 1);
}

/* As in x + c - c, where the size of c need not be known. */
static bool may_undo_shift(const struct node *node)
{
	for (size_t i = 0; is_shift(node) && i < 2; i++) {
		const struct node *first = node->inputs[i]->producer;
		const struct tensor *second_by = node->inputs[!i];

		for (size_t j = 0; is_shift(first) && j < 2; j++) {
			const struct tensor *first_by = first->inputs[j];

			if ((may_be_large(first_by) && may_be_large(second_by)) ||
			    (first_by == second_by && first_by->role == COMPUTED))
				return true;
		}
	}
	return false;
}

static bool is_natural_number(const struct tensor *tensor)
{
	double value = tensor_is_scalar_constant(tensor) ? array_real(&tensor->array, 0) : -1;

	return value >= 0 && value == floor(value);
}

#define BOTH 3U

/* A bit for each input that can change the node's result far more than it changes itself. */
static unsigned amplified_inputs(const struct node *node)
{
	const struct function *function = node_function(node);

	if (!function || (function == &fn_pow && is_natural_number(node->inputs[1])))
		return 0;
	if (function == &fn_mul &&
	    (is_large(node->inputs[0], LARGE_SCALE) || is_large(node->inputs[1], LARGE_SCALE)))
		return BOTH;
	if ((function == &fn_div && has_tiny_element(node->inputs[1])) || shifts_far(node))
		return BOTH;
	return function->amplifies;
}

static enum rounding rounding_of(const struct node *node)
{
	return node->op->rounding ? node->op->rounding(node) : PASSES_CHANGE_ON;
}

/* Adding a large number and taking it away again is a way to round. */
static bool jumps(const struct node *node, enum sensitivity of_result)
{
	return rounding_of(node) == JUMPS || may_undo_shift(node) ||
	       (of_result == AMPLIFIED && (shifts_far(node) || has_large_bias(node)));
}

static void pass_to_inputs(const struct node *node, enum sensitivity of_result)
{
	unsigned amplified = amplified_inputs(node);
	enum sensitivity of_all = rounding_of(node) == ROUNDS_A_SUM ? SMOOTH : of_result;

	if (of_result == DISCONTINUOUS || jumps(node, of_result))
		of_all = DISCONTINUOUS;
	for (size_t i = 0; i < node->input_count; i++, amplified >>= 1) {
		struct tensor *input = node->inputs[i];
		enum sensitivity own = MAX(of_all, amplified & 1 ? AMPLIFIED : SMOOTH);

		if (input && is_real(input->array.type))
			input->sensitivity = MAX(input->sensitivity, own);
	}
}

void graph_find_sensitivity(struct graph *graph)
{
	FOR_EACH_NODE_BACKWARDS(node, graph) {
		enum sensitivity of_result = SMOOTH;

		for (size_t i = 0; i < MAX_OUTPUTS; i++)
			if (node->outputs[i])
				of_result = MAX(of_result, node->outputs[i]->sensitivity);
		pass_to_inputs(node, of_result);
		node->sums_as_written = of_result != SMOOTH;
	}
}
