#include "graph/ops/quantised.h"

#include "graph/ops/copy.h"
#include "graph/ops/map.h"
#include "graph/ops/view.h"

struct tensor *signs_flipped(struct graph *graph, struct node *next, struct tensor *bytes)
{
	struct array flipped = { bytes->array.type == UINT8 ? INT8 : UINT8, bytes->array.extent,
				 NULL };
	const uint8_t *from = bytes->array.data;
	size_t count = tensor_bytes(bytes);
	uint8_t *to;

	if (node_function(bytes->producer) == &fn_flip_sign)
		return bytes->producer->inputs[0];
	/* Folding would take a hundred times as long, and these may be all of a model's weights. */
	to = bytes->role == CONSTANT ? array_allocate(&flipped, &graph->arena) : NULL;
	if (!to)
		return map_add(graph, next, &fn_flip_sign, flipped.type, &bytes);
	for (size_t i = 0; i < count; i++)
		to[i] = from[i] ^ 0x80;
	return constant_new(graph, bytes->name, &flipped);
}

static struct tensor *as_type(struct graph *graph, struct node *next, struct tensor *bytes,
			      const struct dtype *type)
{
	return bytes->array.type == type ? bytes : signs_flipped(graph, next, bytes);
}

static struct tensor *for_each_filter(struct graph *graph, struct node *node,
				      struct tensor *numbers)
{
	const struct extent filters = { 1, { product_filters(node) } };

	numbers = reshape_add(graph, node, numbers,
			      &(struct extent){ 1, { tensor_elements(numbers) } });
	return broadcast_add(graph, node, numbers, &filters);
}

static bool is_all_zeros(const struct tensor *tensor)
{
	for (int64_t i = 0; tensor->role == CONSTANT && i < tensor_elements(tensor); i++)
		if (array_integer(&tensor->array, i) != 0)
			return false;
	return tensor->role == CONSTANT;
}

static void add_inputs(struct graph *graph, struct node *node)
{
	struct tensor *inputs[QUANTISED_INPUTS] = { 0 };

	memcpy(inputs, node->inputs, PRODUCT_INPUTS * sizeof(void *));
	node_set_inputs(graph, node, inputs, QUANTISED_INPUTS);
}

void product_take_scales(struct graph *graph, struct node *node, struct tensor *scales)
{
	node->inputs[PRODUCT_SCALES] = for_each_filter(graph, node, scales);
}

void product_take_bytes(struct graph *graph, struct node *node, struct quantised x,
			struct quantised w)
{
	const struct extent scalar = { 0 };
	struct tensor **inputs, *zeros = as_type(graph, node, w.zero, INT8);

	add_inputs(graph, node);
	inputs = node->inputs;
	inputs[PRODUCT_DATA] = reshape_add(graph, node, as_type(graph, node, x.values, UINT8),
					   &inputs[PRODUCT_DATA]->array.extent);
	inputs[PRODUCT_WEIGHTS] = reshape_add(graph, node, as_type(graph, node, w.values, INT8),
					      &inputs[PRODUCT_WEIGHTS]->array.extent);
	inputs[PRODUCT_X_ZERO] =
		reshape_add(graph, node, as_type(graph, node, x.zero, UINT8), &scalar);
	if (!is_all_zeros(zeros))
		inputs[PRODUCT_WEIGHT_ZEROS] = for_each_filter(graph, node, zeros);
	if (x.scale)
		product_take_scales(graph, node,
				    map_add(graph, node, &fn_mul, FLOAT32,
					    (struct tensor *[]){ x.scale, w.scale }));
}

/* To the nearest, and a tie to the even one. */
static uint16_t bfloat16_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return (uint16_t)((__builtin_isnan(value) ? bits | 0x400000
						  : bits + 0x7fff + (bits >> 16 & 1)) >>
			  16);
}

int product_take_bfloat16(struct graph *graph, struct node *node, struct error *err)
{
	const struct tensor *weights = node->inputs[PRODUCT_WEIGHTS];
	struct array narrow = { BFLOAT16, weights->array.extent, NULL };
	int64_t count = tensor_elements(weights), slice = count / narrow.extent.dims[0];
	uint16_t *to = array_allocate(&narrow, &graph->arena);

	if (!to)
		return fail_memory(err);
	for (int64_t i = 0; i < count; i++)
		to[i] = bfloat16_of(array_float(&weights->array, i) *
				    (weights->scales ? weights->scales[i / slice] : 1));
	graph_forget_pages(graph, weights->array.data, tensor_bytes(weights));
	add_inputs(graph, node);
	node->inputs[PRODUCT_WEIGHTS] = constant_new(graph, weights->name, &narrow);
	return 0;
}
