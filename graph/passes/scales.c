/*
 * Batch normalisation, and arithmetic with a constant for each channel, are all x * scale + shift.
 * That goes into the weights of a convolution before it, and elsewhere a chain of them becomes one.
 * Both round differently, so a node stays as it is written if that could change more than last
 * bits.
 */
#include <math.h>

#include "graph/ops/conv.h"
#include "graph/ops/map.h"
#include "graph/passes/pass.h"

/* Weights of this size, or the inverse, are still far from overflow or underflow when scaled. */
#define LARGE_WEIGHT 0x1p80F
/* Shifts that shrink so many times over are there to cancel. */
#define CANCELLATION 16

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

/* @at is the position of x among the node's inputs. */
static void coefficients_of(const struct node *node, size_t at, int64_t channel, double *scale,
			    double *shift)
{
	const struct function *function = node_function(node);
	double constant = channel_value(node->inputs[at == 0], channel);

	*scale = 1;
	*shift = 0;
	if (function == &fn_add) {
		*shift = constant;
	} else if (function == &fn_sub) {
		*scale = at == 0 ? 1 : -1;
		*shift = -*scale * constant;
	} else if (function == &fn_mul || function == &fn_div) {
		*scale = function == &fn_mul ? constant : 1 / constant;
	} else if (function == &fn_scale_shift) {
		*scale = constant;
		*shift = channel_value(node->inputs[2], channel);
	} else {
		*scale = constant / sqrt(channel_value(node->inputs[4], channel) +
					 channel_value(node->inputs[5], 0));
		*shift = channel_value(node->inputs[2], channel) -
			 channel_value(node->inputs[3], channel) * *scale;
	}
}

/* The position of x, or -1 if the node is not of this kind. */
static int find_variable(const struct node *node, struct extent *channels)
{
	const struct function *function = node_function(node);
	bool either_way = function == &fn_add || function == &fn_sub || function == &fn_mul;
	const struct array *result = &node->outputs[0]->array;
	size_t at = either_way && node->inputs[0]->role == CONSTANT;

	if (!either_way && function != &fn_div && function != &fn_batch_norm &&
	    function != &fn_scale_shift)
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

/* 1 if the node is affine, and 0 if not. */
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
	}
	return 1;
}

static bool is_within(float magnitude, float bound)
{
	return magnitude >= 1 / bound && magnitude <= bound;
}

/* A layer is judged by its largest channel, since trained ones have some that are all but zero. */
static bool is_moderate(const struct node *node, const struct affine *affine)
{
	float scale = array_largest(&affine->scales);

	return isfinite(array_largest(&affine->shifts)) &&
	       (is_within(scale, LARGE_SCALE) ||
		(scale == 0 && node_function(node) == &fn_batch_norm));
}

/*
 * Makes @affine what it is when applied after x * @scales + @shifts. Either may be NULL. False if
 * the result is unfit to stand for the two.
 */
static bool compose(const struct node *node, struct affine *affine, const float *scales,
		    const struct array *shifts)
{
	float *own_scales = (float *)affine->scales.data,
	      *own_shifts = (float *)affine->shifts.data, carried = 0;

	for (int64_t i = 0; i < extent_count(&affine->scales.extent); i++) {
		float shift = shifts ? own_scales[i] * array_float(shifts, i) : 0;

		carried = fmaxf(carried, fabsf(shift));
		own_shifts[i] += shift;
		own_scales[i] *= scales ? scales[i] : 1;
	}
	/* A normalisation is meant to cancel a bias, and its deviation says that this is safe. */
	return is_moderate(node, affine) &&
	       (node_function(node) == &fn_batch_norm ||
		carried <= CANCELLATION * array_largest(&affine->shifts));
}

static bool can_take_scales(const struct graph *graph, const struct node *conv)
{
	const struct tensor *weights = node_input(conv, PRODUCT_WEIGHTS),
			    *bias = node_input(conv, PRODUCT_BIAS);
	float largest;

	if (conv->op != &conv_op || product_is_quantised(conv) || weights->role != CONSTANT ||
	    (bias && !(bias->role == CONSTANT && array_largest(&bias->array) < LARGE_SHIFT)))
		return false;
	largest = weights->scales ? 1 : tensor_largest(graph, weights);
	return largest == 0 || is_within(largest, LARGE_WEIGHT);
}

/* The weights and the bias become new tensors, since other nodes may share the old ones. */
static bool fold_into_conv(struct graph *graph, struct node *node, struct affine *affine)
{
	struct node *conv = affine->x->producer;
	struct tensor **weights = &conv->inputs[PRODUCT_WEIGHTS],
		      **bias = &conv->inputs[PRODUCT_BIAS];

	if (!compose(node, affine, (*weights)->scales, *bias ? &(*bias)->array : NULL))
		return false;
	affine->shifts.extent = (struct extent){ 1, { affine->shifts.extent.dims[1] } };
	*weights = constant_new(graph, (*weights)->name, &(*weights)->array);
	*bias = constant_new(graph, name_derive(graph, conv->name, "bias"), &affine->shifts);
	(*weights)->scales = affine->scales.data;
	node_absorb(graph, node, conv);
	return true;
}

static void become_affine(struct graph *graph, struct node *node, const struct affine *affine)
{
	struct tensor *inputs[] = {
		affine->x,
		constant_new(graph, name_derive(graph, node->name, "scales"), &affine->scales),
		constant_new(graph, name_derive(graph, node->name, "shifts"), &affine->shifts),
	};

	node_set_function(graph, node, &fn_scale_shift, FLOAT32);
	node_set_inputs(graph, node, inputs, ARRAY_SIZE(inputs));
}

/* 1 if it did, and 0 if it cannot. */
static int fold_into_affine(struct graph *graph, struct node *node, struct affine *affine,
			    struct error *err)
{
	struct node *producer = affine->x->producer;
	struct affine earlier;
	int found = read_affine(graph, producer, &earlier, err);

	if (found <= 0 || !compose(node, affine, earlier.scales.data, &earlier.shifts))
		return MIN(found, 0);
	affine->x = earlier.x;
	node_absorb(graph, node, producer);
	become_affine(graph, node, affine);
	return 1;
}

static int fold_node(struct pass_run *run, struct node *node, struct error *err)
{
	struct affine affine;
	int status = read_affine(run->graph, node, &affine, err);
	struct node *producer;

	if (status <= 0 || affine.x->sensitivity != SMOOTH || !is_moderate(node, &affine))
		return MIN(status, 0);
	producer = affine.x->uses == 1 ? affine.x->producer : NULL;
	if (producer && can_take_scales(run->graph, producer)) {
		run->figures[INTO_CONVOLUTIONS] += fold_into_conv(run->graph, node, &affine);
		return 0;
	}
	/* A chain without a normalisation is left alone: (x - c) * d may depend on the order. */
	if (node_function(producer) == &fn_scale_shift) {
		status = fold_into_affine(run->graph, node, &affine, err);
		run->figures[INTO_EACH_OTHER] += status > 0;
		return status;
	}
	if (node_function(node) == &fn_batch_norm)
		become_affine(run->graph, node, &affine);
	return 0;
}

/* Even without folding, the choice of algorithms needs to know what is sensitive. */
static int fold_scales(struct pass_run *run, struct error *err)
{
	graph_find_sensitivity(run->graph);
	FOR_EACH_NODE(node, run->graph)
		if (run->is_enabled && fold_node(run, node, err) < 0)
			return failure(err);
	return 0;
}

const struct pass scales_pass = {
	.name = "scales",
	.run = fold_scales,
	.is_needed = true,
	.figures = { "folded_into_convolutions", "folded_into_each_other" },
};
