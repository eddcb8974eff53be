/* The operators that move elements about, and compute nothing. */
#include <inttypes.h>

#include "graph/onnx/lower/lowering.h"
#include "graph/ops/concat.h"
#include "graph/ops/pad.h"
#include "graph/ops/view.h"

static int become_view(struct lowering *lowering, const struct view_params *view,
		       const struct extent *extent, struct error *err)
{
	struct view_params *params = set_op(lowering, &view_op);

	*params = *view;
	/* Such an axis goes nowhere, however that is spelt. */
	for (size_t axis = 0; axis < extent->rank; axis++) {
		if (extent->dims[axis] <= 1) {
			params->axis[axis] = 0;
			params->step[axis] = 0;
		}
	}
	return set_result(lowering, 1, lowering->x->type, extent, err);
}

static int lower_transpose(struct lowering *lowering, struct error *err)
{
	struct view_params view = { 0 };
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { .rank = from->rank };
	struct integers order;

	if (read_axes(lowering, "perm", NO_INPUT, &order, err) < 0)
		return failure(err);
	if (order.is_given && order.count != from->rank)
		return fail_input(err, "its perm has %zu axes, and its input %zu", order.count,
				  from->rank);
	for (size_t axis = 0; axis < from->rank; axis++) {
		view.axis[axis] =
			order.is_given ? (size_t)order.items[axis] : from->rank - 1 - axis;
		view.step[axis] = 1;
		extent.dims[axis] = from->dims[view.axis[axis]];
	}
	return become_view(lowering, &view, &extent, err);
}

static int read_extent(struct lowering *lowering, size_t input, struct extent *out,
		       struct error *err)
{
	struct integers sizes;

	if (need_integers(lowering, "shape", input, &sizes, err) < 0 ||
	    extent_of_integers(&sizes, out, err) < 0)
		return failure(err);
	return extent_check(out, err);
}

static int lower_expand(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct view_params view;
	struct extent extent;

	if (read_extent(lowering, 1, &extent, err) < 0)
		return failure(err);
	if (!extent_broadcast(&extent, from))
		return fail_input(err, "%s does not broadcast with %s", extent_format(from).string,
				  extent_format(&extent).string);
	view = view_of_broadcast(from, &extent);
	return become_view(lowering, &view, &extent, err);
}

static int lower_constant_of_shape(struct lowering *lowering, struct error *err)
{
	static const float zero;
	struct array value =
		read_array(lowering, "value", (struct array){ FLOAT32, .data = &zero });
	struct tensor **input = &lowering->node->inputs[0];
	struct extent extent;

	if (read_extent(lowering, 0, &extent, err) < 0)
		return failure(err);
	if (extent_count(&value.extent) != 1)
		return fail_input(err, "its value must be one number");
	value.extent = (struct extent){ 0 };
	*input = constant_new(lowering->graph, "value", &value);
	lowering->x = &(*input)->array;
	return become_view(lowering, &(struct view_params){ 0 }, &extent, err);
}

static int64_t clamp_position(int64_t position, int64_t size, int64_t least, int64_t most)
{
	return MAX(MIN(position < 0 ? position + size : position, most), least);
}

/* Returns the size of the slice. */
static int64_t slice_axis(int64_t size, int64_t *start, int64_t end, int64_t step)
{
	if (size == 0)
		return *start = 0;
	if (step > 0) {
		*start = clamp_position(*start, size, 0, size);
		end = clamp_position(end, size, 0, size);
		return end > *start ? (end - *start - 1) / step + 1 : 0;
	}
	*start = clamp_position(*start, size, 0, size - 1);
	end = clamp_position(end, size, -1, size - 1);
	return end < *start ? (end - *start + 1) / step + 1 : 0;
}

static int lower_slice(struct lowering *lowering, struct error *err)
{
	struct extent extent = lowering->x->extent;
	struct view_params view = view_of_broadcast(&extent, &extent);
	struct integers starts, ends, axes, steps;

	if (need_integers(lowering, "starts", 1, &starts, err) < 0 ||
	    need_integers(lowering, "ends", 2, &ends, err) < 0 ||
	    read_integers(lowering, "axes", 3, &axes, err) < 0 ||
	    read_integers(lowering, "steps", 4, &steps, err) < 0)
		return failure(err);
	for (; !axes.is_given && axes.count < starts.count; axes.count++)
		axes.items[axes.count] = (int64_t)axes.count;
	if (ends.count != starts.count || axes.count != starts.count ||
	    (steps.is_given && steps.count != starts.count))
		return fail_input(err, "its starts, ends, axes and steps differ in length");
	if (resolve_axes(&axes, extent.rank, err) < 0)
		return failure(err);
	for (size_t i = 0; i < axes.count; i++) {
		size_t axis = (size_t)axes.items[i];

		view.start[axis] = starts.items[i];
		view.step[axis] = steps.is_given ? steps.items[i] : 1;
		if (view.step[axis] == 0)
			return fail_input(err, "a step of it is 0");
		extent.dims[axis] = slice_axis(extent.dims[axis], &view.start[axis], ends.items[i],
					       view.step[axis]);
	}
	return become_view(lowering, &view, &extent, err);
}

static int lower_concat(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct concat_params *params = set_op(lowering, &concat_op);
	struct extent extent = lowering->x->extent;
	size_t *axis = &params->axis;

	if (need_one_type(node, 0, err) < 0 || read_axis(lowering, 1, axis, err) < 0)
		return failure(err);
	for (size_t i = 1; i < node->input_count; i++) {
		struct extent piece = node->inputs[i]->array.extent;

		extent.dims[*axis] += piece.dims[*axis];
		piece.dims[*axis] = extent.dims[*axis];
		if (!extent_equal(&piece, &extent))
			return fail_input(err, "'%s' is %s, which cannot join %s along axis %zu",
					  node->inputs[i]->name,
					  tensor_format(node->inputs[i]).string,
					  tensor_format(node->inputs[0]).string, *axis);
	}
	return set_result(lowering, node->input_count, lowering->x->type, &extent, err);
}

/* It becomes the node's second input. */
static int read_filler(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor *filler = node_input(node, 2);
	float value = is_real(lowering->x->type) ? read_float(lowering, "value", 0) : 0;

	if (!filler || tensor_elements(filler) == 0)
		filler = constant_scalar(lowering->graph, "value", lowering->x->type, value);
	if (tensor_elements(filler) != 1)
		return fail_input(err, "its constant_value must be one number");
	node_set_inputs(lowering->graph, node, (struct tensor *[]){ node->inputs[0], filler }, 2);
	if (need_one_type(node, 0, err) < 0)
		return failure(err);
	reshape_input(lowering, 1, &(struct extent){ 0 });
	return 0;
}

/* Negative pads cut first, so that what is reflected or repeated is what remains. */
static int crop(struct lowering *lowering, const int64_t *before, const int64_t *after,
		struct error *err)
{
	struct tensor **input = &lowering->node->inputs[0];
	struct extent extent = lowering->x->extent;
	struct view_params view = view_of_broadcast(&extent, &extent);

	for (size_t axis = 0; axis < extent.rank; axis++) {
		view.start[axis] = -MIN(before[axis], 0);
		extent.dims[axis] += MIN(before[axis], 0) + MIN(after[axis], 0);
		if (extent.dims[axis] < 0)
			return fail_input(err,
					  "its pads cut more than there is from axis %zu of %s",
					  axis, extent_format(&lowering->x->extent).string);
	}
	if (extent_equal(&extent, &lowering->x->extent))
		return 0;
	*input = view_add(lowering->graph, lowering->node, *input, &view, &extent);
	lowering->x = &(*input)->array;
	return 0;
}

static int read_pads(struct lowering *lowering, int64_t *before, int64_t *after, struct error *err)
{
	struct integers pads, axes;

	if (need_integers(lowering, "pads", 1, &pads, err) < 0 ||
	    read_axes_or_all(lowering, 3, &axes, err) < 0)
		return failure(err);
	if (pads.count != 2 * axes.count)
		return fail_input(err, "it has %zu pads for %zu axes", pads.count, axes.count);
	for (size_t i = 0; i < pads.count; i++)
		if (pads.items[i] > MAX_COUNT || pads.items[i] < -MAX_COUNT)
			return fail_input(err, "a pad of %" PRId64 " is too large", pads.items[i]);
	for (size_t i = 0; i < axes.count; i++) {
		before[axes.items[i]] = pads.items[i];
		after[axes.items[i]] = pads.items[axes.count + i];
	}
	return 0;
}

static int lower_pad(struct lowering *lowering, struct error *err)
{
	struct pad_params *params = set_op(lowering, &pad_op);
	int64_t before[MAX_RANK] = { 0 }, after[MAX_RANK] = { 0 };
	int mode = read_choice(lowering, "mode", pad_mode_names, ARRAY_SIZE(pad_mode_names), err);
	struct extent extent;

	if (mode < 0 || read_pads(lowering, before, after, err) < 0 ||
	    read_filler(lowering, err) < 0 || crop(lowering, before, after, err) < 0)
		return failure(err);
	params->mode = (enum pad_mode)mode;
	extent = lowering->x->extent;
	for (size_t axis = 0; axis < extent.rank; axis++) {
		params->before[axis] = MAX(before[axis], 0);
		extent.dims[axis] += params->before[axis] + MAX(after[axis], 0);
	}
	if (set_result(lowering, mode == PAD_CONSTANT ? 2 : 1, lowering->x->type, &extent, err) < 0)
		return failure(err);
	if (mode != PAD_CONSTANT && extent_count(&lowering->x->extent) == 0 &&
	    extent_count(&extent) > 0)
		return fail_input(err, "its input is empty, so it has nothing to pad with");
	return 0;
}

/* The loader has made a tensor of each valid one. */
static int lower_constant(struct lowering *lowering, struct error *err)
{
	(void)lowering;
	return fail_input(err, "it needs one value that is made of numbers");
}

const struct onnx_operator moving_operators[] = {
	{ "Concat", lower_concat, 1, MANY, 1, " axis", NULL },
	{ "Constant", lower_constant, 0, 0, 1,
	  " value value_float value_floats value_int value_ints", NULL },
	{ "ConstantOfShape", lower_constant_of_shape, 1, 1, 1, " value", NULL },
	{ "Expand", lower_expand, 2, 2, 1, "", NULL },
	{ "Pad", lower_pad, 1, 4, 1, " mode pads value", NULL },
	{ "Slice", lower_slice, 1, 5, 1, " axes ends starts", NULL },
	{ "Transpose", lower_transpose, 1, 1, 1, " perm", NULL },
	{ 0 },
};
