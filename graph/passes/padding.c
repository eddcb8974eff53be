/*
 * Some algorithms leave a convolution's padding out, and others multiply its zeros. That differs if
 * a weight is infinite or NaN, so there the zeros become part of the input.
 */
#include <math.h>

#include "graph/ops/conv.h"
#include "graph/ops/pad.h"
#include "graph/passes/pass.h"

/* An input that is not given is filled with finite numbers. */
static bool are_finite(const struct graph *graph, const struct tensor *weights)
{
	if (!weights->array.data)
		return weights->role == INPUT;
	/* Only finite weights take scales. */
	return weights->scales || isfinite(tensor_largest(graph, weights));
}

static int pad_input(struct graph *graph, struct node *conv, struct error *err)
{
	struct tensor *inputs[] = { conv->inputs[PRODUCT_DATA], NULL }, *padded;
	struct window *window = &((struct conv_params *)conv->params)->window;
	struct extent extent = inputs[0]->array.extent;
	int64_t before[MAX_RANK] = { 0 };

	for (size_t axis = 2; axis < extent.rank; axis++) {
		size_t spatial = axis + SPATIAL_AXES - extent.rank;

		before[axis] = window->before[spatial];
		extent.dims[axis] += window->before[spatial] + window->after[spatial];
	}
	if (extent_equal(&extent, &inputs[0]->array.extent) ||
	    are_finite(graph, conv->inputs[PRODUCT_WEIGHTS]))
		return 0;
	if (extent_check(&extent, err) < 0)
		return fail_in_node(err, conv);
	inputs[1] = constant_scalar(graph, "zero", inputs[0]->array.type, 0);
	padded = op_add(graph, conv, &pad_op, inputs, 2, inputs[0]->array.type, &extent, "padded");
	memcpy(((struct pad_params *)padded->producer->params)->before, before, sizeof(before));
	memset(window->before, 0, sizeof(window->before));
	memset(window->after, 0, sizeof(window->after));
	conv->inputs[PRODUCT_DATA] = padded;
	return 0;
}

int graph_separate_padding(struct graph *graph, struct error *err)
{
	FOR_EACH_NODE(node, graph)
		if (node->op == &conv_op && pad_input(graph, node, err) < 0)
			return failure(err);
	return 0;
}
