/* The operators that sum along axes. */
#include "graph/onnx/lower/lowering.h"
#include "graph/ops/lrn.h"
#include "graph/ops/runs.h"

static unsigned axes_from(size_t first, size_t rank)
{
	return (1U << rank) - (1U << MIN(first, rank));
}

static struct extent reduced(const struct extent *from, unsigned axes, bool keeps_axes)
{
	struct extent extent = { 0 };

	for (size_t axis = 0; axis < from->rank; axis++)
		if (keeps_axes || !(axes >> axis & 1))
			extent.dims[extent.rank++] = axes >> axis & 1 ? 1 : from->dims[axis];
	return extent;
}

static int become_mean(struct lowering *lowering, unsigned axes, bool keeps_axes, struct error *err)
{
	struct reduction_params *params = set_op(lowering, &mean_op);
	struct extent kept = reduced(&lowering->x->extent, axes, true);
	struct extent extent = reduced(&lowering->x->extent, axes, keeps_axes);

	params->axes = axes;
	if (need_numbers(lowering->node->inputs[0], err) < 0 ||
	    set_result(lowering, 1, lowering->x->type, &kept, err) < 0)
		return failure(err);
	return reshape_result(lowering, &extent, err);
}

static int lower_reduce_mean(struct lowering *lowering, struct error *err)
{
	bool keeps_axes = read_flag(lowering, "keepdims", true);
	unsigned all = axes_from(0, lowering->x->extent.rank);
	struct integers axes;

	if (read_axes(lowering, "axes", 1, &axes, err) < 0)
		return failure(err);
	if (read_flag(lowering, "noop_with_empty_axes", false) && !axes.mask)
		return lower_identity(lowering, err);
	return become_mean(lowering, axes.mask ? axes.mask : all, keeps_axes, err);
}

static int lower_global_average_pool(struct lowering *lowering, struct error *err)
{
	if (need_rank(lowering->node->inputs[0], 2, MAX_RANK, err) < 0)
		return failure(err);
	return become_mean(lowering, axes_from(2, lowering->x->extent.rank), true, err);
}

/* Before opset 13, all the axes from the given one on count as one. */
static int lower_softmax(struct lowering *lowering, struct error *err)
{
	struct reduction_params *params = set_op(lowering, &softmax_op);
	bool flattens = lowering->graph->opset < 13;
	const struct extent *extent = &lowering->x->extent;
	size_t axis;

	if (need_floats(lowering->node, err) < 0 ||
	    read_axis(lowering, flattens && extent->rank > 1 ? 1 : -1, &axis, err) < 0)
		return failure(err);
	params->axes = flattens ? axes_from(axis, extent->rank) : 1U << axis;
	return set_result(lowering, 1, FLOAT32, extent, err);
}

static int lower_layer_norm(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	const struct extent *extent = &lowering->x->extent;
	struct tensor *inputs[] = { node->inputs[0], node->inputs[1], node_input(node, 2) };
	struct reduction_params *params = set_op(lowering, &layer_norm_op);
	struct extent statistics;
	size_t axis;

	params->epsilon = read_float(lowering, "epsilon", 1e-5F);
	if (need_floats(node, err) < 0 || read_axis(lowering, -1, &axis, err) < 0 ||
	    need_broadcast_to(inputs[1], extent, err) < 0 ||
	    (inputs[2] && need_broadcast_to(inputs[2], extent, err) < 0))
		return failure(err);
	params->axes = axes_from(axis, extent->rank);
	statistics = reduced(extent, params->axes, true);
	if (extent_count(extent) == 0 && extent_count(&statistics) > 0)
		return fail_input(err, "it normalises over an empty axis");
	node_set_inputs(lowering->graph, node, inputs, ARRAY_SIZE(inputs));
	if (set_output(node, 1, FLOAT32, &statistics, err) < 0 ||
	    set_output(node, 2, FLOAT32, &statistics, err) < 0)
		return failure(err);
	return set_result(lowering, ARRAY_SIZE(inputs), FLOAT32, extent, err);
}

static int lower_lrn(struct lowering *lowering, struct error *err)
{
	struct lrn_params *params = set_op(lowering, &lrn_op);

	params->alpha = read_float(lowering, "alpha", 1e-4F);
	params->beta = read_float(lowering, "beta", 0.75F);
	params->bias = read_float(lowering, "bias", 1);
	params->neighbours = read_integer(lowering, "size", 0);
	if (need_floats(lowering->node, err) < 0 ||
	    need_rank(lowering->node->inputs[0], 2, MAX_RANK, err) < 0)
		return failure(err);
	if (params->neighbours < 1 || params->neighbours > MAX_COUNT)
		return fail_input(err, "it needs a size of at least 1");
	return set_result(lowering, 1, FLOAT32, &lowering->x->extent, err);
}

const struct onnx_operator reductions_operators[] = {
	{ "GlobalAveragePool", lower_global_average_pool, 1, 1, 1, "", NULL },
	{ "LRN", lower_lrn, 1, 1, 1, " alpha beta bias size", NULL },
	{ "LayerNormalization", lower_layer_norm, 2, 3, 3, " axis epsilon stash_type", NULL },
	{ "ReduceMean", lower_reduce_mean, 1, 2, 1, " axes keepdims noop_with_empty_axes", NULL },
	{ "Softmax", lower_softmax, 1, 1, 1, " axis", NULL },
	{ 0 },
};
