/*
 * Batch normalisation, and arithmetic with a constant for each channel, are all x * scale + shift.
 * That goes into the weights of a convolution before it, and elsewhere a chain of them becomes one.
 */
#include <math.h>

#include "graph/passes/passes.h"

enum figure {
	INTO_CONVOLUTIONS,
	INTO_EACH_OTHER,
};

struct affine {
	struct tensor *x;
	struct array scales, shifts; /* both of one shape, which broadcasts to that of x */
};

static bool is_per_channel(const struct tensor *tensor, const struct extent *channels)
{
	return tensor->role == CONSTANT && !tensor->scales &&
	       extent_broadcasts_to(&tensor->array.extent, channels);
}

static double value_at(const struct tensor *constant, int64_t channel)
{
	return array_float(&constant->array, tensor_elements(constant) > 1 ? channel : 0);
}

/* @at is the position of x among the node's inputs. */
static void coefficients_of(const struct node *node, size_t at, int64_t channel, double *scale,
			    double *shift)
{
	double constant = value_at(node->inputs[at == 0], channel);

	*scale = 1;
	*shift = 0;
	switch (node->settings.formula.terms[0].function) {
	case FN_ADD:
		*shift = constant;
		break;
	case FN_SUB:
		*scale = at == 0 ? 1 : -1;
		*shift = -*scale * constant;
		break;
	case FN_MUL:
		*scale = constant;
		break;
	case FN_DIV:
		*scale = 1 / constant;
		break;
	case FN_SCALE_SHIFT:
		*scale = constant;
		*shift = value_at(node->inputs[2], channel);
		break;
	default:
		*scale = constant /
			 sqrt(value_at(node->inputs[4], channel) + value_at(node->inputs[5], 0));
		*shift = value_at(node->inputs[2], channel) -
			 value_at(node->inputs[3], channel) * *scale;
	}
}

/* The position of x, or -1 if the node is not of this kind. */
static int find_variable(const struct node *node, struct extent *channels)
{
	bool either_way = node_is_function(node, FN_ADD) || node_is_function(node, FN_SUB) ||
			  node_is_function(node, FN_MUL);
	const struct array *result = &node->outputs[0]->array;
	size_t at = either_way && node->inputs[0]->role == CONSTANT;

	if (!either_way && !node_is_function(node, FN_DIV) &&
	    !node_is_function(node, FN_BATCH_NORM) && !node_is_function(node, FN_SCALE_SHIFT))
		return -1;
	if (result->type != FLOAT32 || result->extent.rank < 2 ||
	    !extent_equal(&node->inputs[at]->array.extent, &result->extent))
		return -1;
	*channels = (struct extent){ .rank = result->extent.rank };
	for (size_t axis = 0; axis < channels->rank; axis++)
		channels->dims[axis] = axis == 1 ? result->extent.dims[1] : 1;
	for (size_t i = 0; i < node->input_count; i++)
		if (i != at && !is_per_channel(node->inputs[i], channels))
			return -1;
	return (int)at;
}

/* 1 if the node is affine, with finite coefficients, and 0 if not. */
static int read_affine(struct graph *graph, const struct node *node, struct affine *out,
		       struct error *err)
{
	struct array like = { .type = FLOAT32 };
	int at = node ? find_variable(node, &like.extent) : -1;
	float *scales, *shifts;

	if (at < 0)
		return 0;
	*out = (struct affine){ node->inputs[at], like, like };
	scales = array_allocate(&out->scales, &graph->arena);
	shifts = array_allocate(&out->shifts, &graph->arena);
	if (!scales || !shifts)
		return fail_memory(err);
	for (int64_t channel = 0; channel < like.extent.dims[1]; channel++) {
		double scale, shift;

		coefficients_of(node, (size_t)at, channel, &scale, &shift);
		scales[channel] = (float)scale;
		shifts[channel] = (float)shift;
		if (!isfinite(scales[channel]) || !isfinite(shifts[channel]))
			return 0;
	}
	return 1;
}

/* Makes @affine what it is when applied after x * @scales + @shifts. Either may be NULL. */
static void compose(struct affine *affine, const float *scales, const struct array *shifts)
{
	float *own_scales = (float *)affine->scales.data,
	      *own_shifts = (float *)affine->shifts.data;

	for (int64_t i = 0; i < extent_count(&affine->scales.extent); i++) {
		own_shifts[i] += shifts ? own_scales[i] * array_float(shifts, i) : 0;
		own_scales[i] *= scales ? scales[i] : 1;
	}
}

static bool can_take_scales(const struct node *conv)
{
	return conv->op == &conv_op && conv->inputs[PRODUCT_WEIGHTS]->role == CONSTANT &&
	       (!conv->inputs[PRODUCT_BIAS] || conv->inputs[PRODUCT_BIAS]->role == CONSTANT) &&
	       !conv->inputs[PRODUCT_RESIDUAL] && conv->settings.activation == ACTIVATION_NONE;
}

/* The weights and the bias become new tensors, since other nodes may share the old ones. */
static int fold_into_conv(struct graph *graph, struct node *node, struct affine *affine,
			  struct error *err)
{
	struct node *conv = affine->x->producer;
	struct tensor **weights = &conv->inputs[PRODUCT_WEIGHTS],
		      **bias = &conv->inputs[PRODUCT_BIAS];

	compose(affine, (*weights)->scales, *bias ? &(*bias)->array : NULL);
	affine->shifts.extent = (struct extent){ 1, { affine->shifts.extent.dims[1] } };
	*weights = constant_new(graph, (*weights)->name, &(*weights)->array);
	*bias = constant_new(graph, name_derive(graph, conv->name, "bias"), &affine->shifts);
	if (!*weights || !*bias)
		return fail_memory(err);
	(*weights)->scales = affine->scales.data;
	return node_absorb(graph, node, conv, err);
}

static int become_affine(struct graph *graph, struct node *node, const struct affine *affine,
			 struct error *err)
{
	struct tensor *inputs[] = {
		affine->x,
		constant_new(graph, name_derive(graph, node->name, "scales"), &affine->scales),
		constant_new(graph, name_derive(graph, node->name, "shifts"), &affine->shifts),
	};

	if (!inputs[1] || !inputs[2])
		return fail_memory(err);
	node_set_function(node, FN_SCALE_SHIFT, FLOAT32);
	return node_set_inputs(graph, node, inputs, ARRAY_SIZE(inputs), err);
}

static int fold_node(struct pass_run *run, struct node *node, struct error *err)
{
	struct affine affine, earlier;
	int found = read_affine(run->graph, node, &affine, err);
	struct node *producer;

	if (found <= 0)
		return found;
	producer = affine.x->uses == 1 ? affine.x->producer : NULL;
	if (producer && can_take_scales(producer)) {
		run->figures[INTO_CONVOLUTIONS]++;
		return fold_into_conv(run->graph, node, &affine, err);
	}
	/* A chain without a normalisation is left alone: (x - c) * d may depend on the order. */
	found = node_is_function(producer, FN_SCALE_SHIFT)
			? read_affine(run->graph, producer, &earlier, err)
			: 0;
	if (found < 0)
		return found;
	if (found) {
		compose(&affine, earlier.scales.data, &earlier.shifts);
		affine.x = earlier.x;
		run->figures[INTO_EACH_OTHER]++;
		if (node_absorb(run->graph, node, producer, err) < 0)
			return failure(err);
	}
	return found || node_is_function(node, FN_BATCH_NORM)
		       ? become_affine(run->graph, node, &affine, err)
		       : 0;
}

static int fold_scales(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph)
		if (fold_node(run, node, err) < 0)
			return failure(err);
	return 0;
}

const struct pass scales_pass = {
	"scales", fold_scales, false, { "folded_into_convolutions", "folded_into_each_other" }
};
