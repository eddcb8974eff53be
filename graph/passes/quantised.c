/*
 * A quantised model is mostly written in floats, with QuantizeLinear and DequantizeLinear around
 * each operator. This lets products take the bytes themselves, and keeps bytes as they are through
 * the nodes that only move them.
 */
#include "graph/ops/quantised.h"

#include <math.h>

#include "graph/ops/copy.h"
#include "graph/ops/matmul.h"
#include "graph/ops/pool.h"
#include "graph/ops/view.h"
#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

/* No sum of so many products of two bytes' differences overflows an int32. */
#define MAX_DEPTH 32768

enum figure {
	PRODUCTS,
	ROUND_TRIPS,
};

/* Without values, unless @tensor is bytes that were dequantised. */
static struct quantised bytes_behind(const struct tensor *tensor)
{
	struct tensor *values = operand(tensor, &fn_dequantize, 0);

	if (!values || values->array.type->bits != 8 || !same_extent(values, tensor))
		return (struct quantised){ 0 };
	return (struct quantised){ values, tensor->producer->inputs[1],
				   tensor->producer->inputs[2] };
}

static bool has_one_scale(struct quantised x)
{
	return x.values && x.scale->array.extent.rank == 0 && x.zero->array.extent.rank == 0;
}

/* A window that has only padding gives minus infinity, which no byte stands for. */
static bool picks_an_element(const struct node *node, const struct tensor *scale)
{
	const struct pool_params *params = node->op == &pool_op ? node->params : NULL;

	if (!params || params->averages || node->outputs[1] || !(number_in(scale) > 0))
		return false;
	for (size_t axis = 0; axis < SPATIAL_AXES; axis++)
		if (params->window.dilation[axis] > 1 ||
		    params->window.before[axis] >= params->window.size[axis] ||
		    params->window.after[axis] >= params->window.size[axis])
			return false;
	return true;
}

static void move_bytes(struct graph *graph, struct node *node)
{
	struct quantised x = bytes_behind(node->inputs[0]);

	if (!has_one_scale(x) || x.values->role == CONSTANT ||
	    !(node->op == &reshape_op || node->op == &view_op || picks_an_element(node, x.scale)))
		return;
	x.values = op_add(graph, node, node->op, &x.values, 1, x.values->array.type,
			  &node->outputs[0]->array.extent, "bytes");
	x.values->producer->params = node->params;
	x.values->producer->type = node->type;
	node_set_function(graph, node, &fn_dequantize, FLOAT32);
	node_set_inputs(graph, node, (struct tensor *[]){ x.values, x.zero, x.scale }, 3);
	node->type = "DequantizeLinear";
}

static bool skip_round_trip(struct graph *graph, struct node *quantize)
{
	const struct quantised x = bytes_behind(quantize->inputs[0]);
	double scale = number_in(quantize->inputs[2]);

	if (!has_one_scale(x) || x.values->array.type != quantize->outputs[0]->array.type ||
	    number_in(x.scale) != scale || !isnormal((float)scale) ||
	    !isnormal((float)scale * 256) || number_in(x.zero) != number_in(quantize->inputs[1]))
		return false;
	node_become_reshape(graph, quantize, x.values);
	return true;
}

/* Whether @numbers, which broadcast to @w, are the same for all of a filter. */
static bool is_per_filter(const struct tensor *numbers, const struct extent *w, size_t axis,
			  int64_t filters)
{
	return tensor_elements(numbers) == 1 ||
	       (w->dims[axis] == filters && tensor_elements(numbers) == filters &&
		size_from_end(&numbers->array.extent, w->rank - axis) == filters);
}

static struct quantised weights_behind(const struct tensor *weights, bool has_filters_first,
				       int64_t filters)
{
	const struct extent *extent;
	struct quantised w;
	size_t axis;

	while (source_of(weights, &reshape_op))
		weights = source_of(weights, &reshape_op);
	w = bytes_behind(weights);
	extent = &weights->array.extent;
	axis = has_filters_first ? 0 : extent->rank - 1;
	return w.values && w.values->role == CONSTANT && extent->rank > 0 &&
			       is_per_filter(w.zero, extent, axis, filters) &&
			       is_per_filter(w.scale, extent, axis, filters)
		       ? w
		       : (struct quantised){ 0 };
}

static void multiply_bytes(struct graph *graph, struct node *node)
{
	struct matmul_params *matmul = node->op == &matmul_op ? node->params : NULL;
	const struct quantised x = bytes_behind(node->inputs[PRODUCT_DATA]);
	struct tensor *weights = node->inputs[PRODUCT_WEIGHTS];
	struct tensor *untransposed = matmul ? view_transposed_from(weights) : NULL;
	struct quantised w;

	if (!has_one_scale(x) || !product_can_be_quantised(node) ||
	    !keeps_its_shape(graph, weights) ||
	    tensor_elements(weights) / product_filters(node) > MAX_DEPTH)
		return;
	w = weights_behind(untransposed ? untransposed : weights,
			   !matmul || matmul->transposes_b != (untransposed != NULL),
			   product_filters(node));
	if (!w.values)
		return;
	if (untransposed) {
		matmul->transposes_b = !matmul->transposes_b;
		node->inputs[PRODUCT_WEIGHTS] = untransposed;
	}
	product_take_bytes(graph, node, x, w);
}

/* Integer sums that are cast to floats, and multiplied by a number for each filter. */
static void take_scales(struct graph *graph, struct node *node, size_t at)
{
	struct tensor *sums = operand(node->inputs[at], &fn_cast, 0), *scales = node->inputs[!at];
	struct node *product = sums ? sums->producer : NULL;

	if (!product || !product_is_quantised(product) || sums->array.type != INT32 ||
	    sums->uses != 1 || node->inputs[at]->uses != 1 || scales->array.type != FLOAT32 ||
	    !same_extent(sums, node->outputs[0]) ||
	    !is_per_filter(scales, &sums->array.extent, product->op->epilogue(product).bias_axis,
			   product_filters(product)))
		return;
	node_remove(graph, node->inputs[at]->producer);
	node_absorb(graph, node, product);
	product_take_scales(graph, node, scales);
}

static int use_bytes(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;

	(void)err;
	if (!graph->multiplies_bytes)
		return 0;
	FOR_EACH_NODE(node, graph) {
		if (node_function(node) == &fn_quantize)
			run->figures[ROUND_TRIPS] += skip_round_trip(graph, node);
		else if (node->op->epilogue && !product_is_quantised(node))
			multiply_bytes(graph, node);
		else
			move_bytes(graph, node);
		for (size_t at = 0; at < 2 && node_function(node) == &fn_mul; at++)
			take_scales(graph, node, at);
	}
	FOR_EACH_NODE(node, graph)
		run->figures[PRODUCTS] += product_is_quantised(node);
	return 0;
}

const struct pass quantised_pass = {
	.name = "quantised",
	.run = use_bytes,
	.figures = { "products", "round_trips_removed" },
	.adds_constants = true,
};
