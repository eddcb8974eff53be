/* The operators that scale a tensor by statistics of itself. */
#include "graph/onnx/lower/normalising.h"

#include "graph/ops/lrn.h"
#include "graph/ops/runs.h"

struct tensor *softmax(struct lowering *l, struct tensor *x, unsigned axes)
{
	struct reduction_params *params;

	x = operation(l, &softmax_op, &params, x->array.type, x->array.extent, &x, 1);
	params->axes = axes;
	return x;
}

struct tensor *log_softmax(struct lowering *l, struct tensor *x, unsigned axes)
{
	x = apply(l, &fn_sub, x, reduced(l, &fn_max, x, axes));
	return apply(l, &fn_sub, x,
		     apply(l, &fn_log, reduced(l, &fn_add, apply(l, &fn_exp, x), axes)));
}

/* Before opset 13, all the axes from the given one on count as one. */
static int lower_softmax(struct lowering *l, struct error *err)
{
	bool flattens = l->graph->opset < 13;
	struct tensor *x = input_of(l, 0);
	unsigned axes;
	size_t axis;

	if (need_floats(l->node, err) < 0 ||
	    read_axis(l, flattens && rank_of(x) > 1 ? 1 : -1, &axis, err) < 0)
		return failure(err);
	axes = axes_between(axis, flattens ? rank_of(x) : axis + 1);
	return become(l, l->known->function ? log_softmax(l, x, axes) : softmax(l, x, axes), err);
}

static int lower_layer_norm(struct lowering *l, struct error *err)
{
	struct node *node = l->node;
	const struct extent *extent = &l->x->extent;
	struct tensor *inputs[] = { node->inputs[0], node->inputs[1], node_input(node, 2) };
	struct reduction_params *params = set_op(l, &layer_norm_op);
	struct extent statistics;
	size_t axis;

	params->epsilon = read_float(l, "epsilon", 1e-5F);
	if (need_floats(node, err) < 0 || read_axis(l, -1, &axis, err) < 0 ||
	    need_broadcast_to(inputs[1], extent, err) < 0 ||
	    (inputs[2] && need_broadcast_to(inputs[2], extent, err) < 0))
		return failure(err);
	params->axes = axes_between(axis, extent->rank);
	first_run(extent, params->axes, &statistics);
	if (extent_count(extent) == 0 && extent_count(&statistics) > 0)
		return fail_input(err, "it normalises over an empty axis");
	node_set_inputs(l->graph, node, inputs, ARRAY_SIZE(inputs));
	for (size_t i = 1; i < MAX_OUTPUTS; i++) {
		if (set_output(node, i, l->x->type, &statistics, err) < 0)
			return failure(err);
		if (node->outputs[i])
			node->outputs[i]->stays_wide = true;
	}
	return set_result(l, ARRAY_SIZE(inputs), l->x->type, extent, err);
}

/* Of @x less @centre, which may be NULL, and must be if there are no @axes. */
static struct tensor *mean_square(struct lowering *l, struct tensor *x, struct tensor *centre,
				  unsigned axes)
{
	struct tensor *mean = averaged(l, x, axes);

	if (mean == x || l->has_failed)
		return apply(l, &fn_mul, x, x);
	((struct reduction_params *)mean->producer->params)->squares = true;
	node_set_inputs(l->graph, mean->producer, TENSORS(x, centre));
	return mean;
}

static struct tensor *centred(struct lowering *l, struct tensor *x, unsigned axes)
{
	return apply(l, &fn_sub, x, averaged(l, x, axes));
}

/* What to divide by, for a mean square of 1. */
static struct tensor *deviation(struct lowering *l, struct tensor *x, struct tensor *centre,
				unsigned axes)
{
	return apply(l, &fn_sqrt,
		     with_number(l, &fn_add, mean_square(l, x, centre, axes),
				 read_float(l, "epsilon", 1e-5F)));
}

static int lower_rms_norm(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *y;
	size_t axis;

	if (need_floats(l->node, err) < 0 || read_axis(l, -1, &axis, err) < 0 ||
	    need_broadcast_to(input_of(l, 1), &l->x->extent, err) < 0)
		return failure(err);
	y = apply(l, &fn_div, x, deviation(l, x, NULL, axes_between(axis, rank_of(x))));
	return become(l, apply(l, &fn_mul, y, input_of(l, 1)), err);
}

/* A scale or a bias has a number for each channel or, before opset 21, for each group. */
static struct tensor *for_groups(struct lowering *l, struct tensor *numbers, const struct tensor *x)
{
	int64_t groups = size_of(x, 1);

	numbers = reshaped(l, numbers,
			   EXTENT(groups, tensor_elements(numbers) == groups ? 1 : size_of(x, 2)));
	return extended(l, numbers, rank_of(x) - 3);
}

/* From a number for each group or for each of its channels, one for each channel of the input. */
static struct tensor *for_channels(struct lowering *l, struct tensor *numbers,
				   const struct tensor *grouped)
{
	struct extent each =
		EXTENT(size_of(numbers, rank_of(numbers) == rank_of(grouped) ? 0 : MAX_RANK),
		       size_of(grouped, 1), size_of(grouped, 2));

	while (each.rank < rank_of(grouped))
		each.dims[each.rank++] = 1;
	return merged(l, broadcast(l, numbers, each), 1, 2);
}

/* An instance normalisation has a group for each channel. */
static int lower_group_norm(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *y, *mean, *scale;
	int64_t groups = read_integer(l, "num_groups", MAX(size_of(x, 1), 1));
	unsigned axes = axes_between(2, rank_of(x) + 1);

	if (need_floats(l->node, err) < 0 || need_rank(x, 2, MAX_RANK - 1, err) < 0)
		return failure(err);
	if (groups < 1 || size_of(x, 1) % groups != 0)
		return fail_input(err, "its groups do not divide the channels of %s",
				  tensor_format(x).string);
	y = regrouped(l, x, 1, 1, EXTENT(groups, size_of(x, 1) / groups));
	mean = averaged(l, y, axes);
	scale = apply(l, &fn_div, for_groups(l, input_of(l, 1), y), deviation(l, y, mean, axes));
	x = apply(l, &fn_mul, apply(l, &fn_sub, x, for_channels(l, mean, y)),
		  for_channels(l, scale, y));
	return become(l, apply(l, &fn_add, x, for_channels(l, for_groups(l, input_of(l, 2), y), y)),
		      err);
}

static int lower_mean_variance_norm(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *divisor;
	struct integers axes;

	if (need_floats(l->node, err) < 0 || read_axes(l, "axes", NO_INPUT, &axes, err) < 0)
		return failure(err);
	if (!axes.mask)
		axes.mask = axes_between(0, rank_of(x)) & (axes.is_given ? ~0U : 0xdU);
	x = centred(l, x, axes.mask);
	divisor = apply(l, &fn_sqrt, mean_square(l, x, NULL, axes.mask));
	divisor = with_number(l, &fn_add, divisor, read_float(l, "epsilon", 1e-9F));
	return become(l, apply(l, &fn_div, x, divisor), err);
}

static struct tensor *p_norm(struct lowering *l, struct tensor *x, unsigned axes)
{
	double p = (double)read_integer(l, "p", 2);

	x = reduced(l, &fn_add, with_number(l, &fn_pow, apply(l, &fn_abs, x), p), axes);
	return p == 2 ? apply(l, &fn_sqrt, x) : with_number(l, &fn_pow, x, 1 / p);
}

static int lower_lp_norm(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *norm;
	size_t axis;

	if (need_floats(l->node, err) < 0 || read_axis(l, -1, &axis, err) < 0)
		return failure(err);
	norm = p_norm(l, x, 1U << axis);
	return become(l, apply(l, &fn_div, x, masked(l, norm, apply(l, &fn_nonzero, norm), 1)),
		      err);
}

static int lower_global_lp_pool(struct lowering *l, struct error *err)
{
	if (need_floats(l->node, err) < 0)
		return failure(err);
	return become(l, p_norm(l, input_of(l, 0), axes_between(2, l->x->extent.rank)), err);
}

static int lower_lrn(struct lowering *l, struct error *err)
{
	struct lrn_params *params = set_op(l, &lrn_op);

	params->alpha = read_float(l, "alpha", 1e-4F);
	params->beta = read_float(l, "beta", 0.75F);
	params->bias = read_float(l, "bias", 1);
	params->neighbours = read_integer(l, "size", 0);
	if (need_floats(l->node, err) < 0 || need_rank(l->node->inputs[0], 2, MAX_RANK, err) < 0)
		return failure(err);
	if (params->neighbours < 1 || params->neighbours > MAX_COUNT)
		return fail_input(err, "it needs a size of at least 1");
	return set_result(l, 1, l->x->type, &l->x->extent, err);
}

const struct onnx_operator normalising_operators[] = {
	{ "GlobalLpPool", lower_global_lp_pool, 1, 1, 1, " p", NULL },
	{ "GroupNormalization", lower_group_norm, 3, 3, 1, " epsilon num_groups stash_type", NULL },
	{ "InstanceNormalization", lower_group_norm, 3, 3, 1, " epsilon", NULL },
	{ "LRN", lower_lrn, 1, 1, 1, " alpha beta bias size", NULL },
	{ "LayerNormalization", lower_layer_norm, 2, 3, 3, " axis epsilon stash_type", NULL },
	{ "LogSoftmax", lower_softmax, 1, 1, 1, " axis", &fn_log },
	{ "LpNormalization", lower_lp_norm, 1, 1, 1, " axis p", NULL },
	{ "MeanVarianceNormalization", lower_mean_variance_norm, 1, 1, 1, " axes epsilon", NULL },
	{ "RMSNormalization", lower_rms_norm, 2, 2, 1, " axis epsilon stash_type", NULL },
	{ "Softmax", lower_softmax, 1, 1, 1, " axis", NULL },
	{ 0 },
};
