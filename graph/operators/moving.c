/* The operators that move elements about, and compute nothing. */
#include <inttypes.h>

#include "graph/operators/lowering.h"

static int become_selection(struct lowering *lowering, const struct extent *extent,
			    struct error *err)
{
	struct selection *selection = &lowering->node->settings.selection;

	/* Such an axis goes nowhere, however that is spelt. */
	for (size_t axis = 0; axis < extent->rank; axis++) {
		if (extent->dims[axis] <= 1) {
			selection->axis[axis] = 0;
			selection->step[axis] = 0;
		}
	}
	return become(lowering, &select_op, 1, lowering->x->type, extent, err);
}

int lower_transpose(struct lowering *lowering, struct error *err)
{
	struct selection *selection = &lowering->node->settings.selection;
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { .rank = from->rank };
	struct integers order;
	unsigned mask;

	if (read_integers(lowering, "perm", NO_INPUT, &order, err) < 0 ||
	    resolve_axes(&order, from->rank, &mask, err) < 0)
		return failure(err);
	if (order.is_given && order.count != from->rank)
		return fail_input(err, "its perm has %zu axes, and its input %zu", order.count,
				  from->rank);
	for (size_t axis = 0; axis < from->rank; axis++) {
		selection->axis[axis] =
			order.is_given ? (size_t)order.items[axis] : from->rank - 1 - axis;
		selection->step[axis] = 1;
		extent.dims[axis] = from->dims[selection->axis[axis]];
	}
	return become_selection(lowering, &extent, err);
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

int lower_expand(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent extent;

	if (read_extent(lowering, 1, &extent, err) < 0)
		return failure(err);
	if (!extent_broadcast(&extent, from))
		return fail_input(err, "%s does not broadcast with %s", extent_format(from).string,
				  extent_format(&extent).string);
	lowering->node->settings.selection = selection_of_broadcast(from, &extent);
	return become_selection(lowering, &extent, err);
}

int lower_constant_of_shape(struct lowering *lowering, struct error *err)
{
	static const float zero;
	struct array value = { .type = FLOAT32, .data = &zero };
	struct tensor **input = &lowering->node->inputs[0];
	struct extent extent;

	if (read_extent(lowering, 0, &extent, err) < 0 ||
	    read_array(lowering, "value", &value, err) < 0)
		return failure(err);
	if (extent_count(&value.extent) != 1)
		return fail_input(err, "its value must be one number");
	value.extent = (struct extent){ 0 };
	*input = constant_new(lowering->graph, "value", &value);
	if (!*input)
		return fail_memory(err);
	lowering->x = &(*input)->array;
	return become_selection(lowering, &extent, err);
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

int lower_slice(struct lowering *lowering, struct error *err)
{
	struct selection *selection = &lowering->node->settings.selection;
	struct extent extent = lowering->x->extent;
	struct integers starts, ends, axes, steps;
	unsigned mask;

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
	if (resolve_axes(&axes, extent.rank, &mask, err) < 0)
		return failure(err);
	*selection = selection_of_broadcast(&extent, &extent);
	for (size_t i = 0; i < axes.count; i++) {
		size_t axis = (size_t)axes.items[i];

		selection->start[axis] = starts.items[i];
		selection->step[axis] = steps.is_given ? steps.items[i] : 1;
		if (selection->step[axis] == 0)
			return fail_input(err, "a step of it is 0");
		extent.dims[axis] = slice_axis(extent.dims[axis], &selection->start[axis],
					       ends.items[i], selection->step[axis]);
	}
	return become_selection(lowering, &extent, err);
}

int lower_concat(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct extent extent = lowering->x->extent;
	size_t *axis = &node->settings.axis;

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
	return become(lowering, &concat_op, node->input_count, lowering->x->type, &extent, err);
}

int lower_gather(struct lowering *lowering, struct error *err)
{
	const struct tensor *indices = lowering->node->inputs[1];
	const struct extent *from = &lowering->x->extent, *picks = &indices->array.extent;
	size_t *axis = &lowering->node->settings.axis;
	struct extent extent = { 0 };

	if ((indices->array.type != INT32 && need_type(indices, INT64, err) < 0) ||
	    read_axis(lowering, 0, axis, err) < 0 ||
	    need_rank(indices, 0, MAX_RANK + 1 - from->rank, err) < 0)
		return failure(err);
	if (from->dims[*axis] == 0 && tensor_elements(indices) > 0)
		return fail_input(err, "it picks from an empty axis");
	for (size_t i = 0; i < from->rank; i++) {
		for (size_t j = 0; i == *axis && j < picks->rank; j++)
			extent.dims[extent.rank++] = picks->dims[j];
		if (i != *axis)
			extent.dims[extent.rank++] = from->dims[i];
	}
	return become(lowering, &gather_op, 2, lowering->x->type, &extent, err);
}

/* It becomes the node's second input. */
static int read_filler(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct array array = { .type = lowering->x->type };
	struct tensor *filler = node_input(node, 2);
	void *data = array_allocate(&array, &lowering->graph->arena);

	if (!data)
		return fail_memory(err);
	if (array.type == FLOAT32 && read_float(lowering, "value", data, err) < 0)
		return failure(err);
	if (!filler || tensor_elements(filler) == 0)
		filler = constant_new(lowering->graph, "value", &array);
	if (!filler)
		return fail_memory(err);
	if (tensor_elements(filler) != 1)
		return fail_input(err, "its constant_value must be one number");
	if (node_set_inputs(lowering->graph, node, (struct tensor *[]){ node->inputs[0], filler },
			    2, err) < 0 ||
	    need_one_type(node, 0, err) < 0)
		return failure(err);
	return reshape_input(lowering, 1, &array.extent, err);
}

/* Negative pads cut first, so that what is reflected or repeated is what remains. */
static int crop(struct lowering *lowering, const int64_t *before, const int64_t *after,
		struct error *err)
{
	struct tensor **input = &lowering->node->inputs[0];
	struct extent extent = lowering->x->extent;
	struct selection selection = selection_of_broadcast(&extent, &extent);

	for (size_t axis = 0; axis < extent.rank; axis++) {
		selection.start[axis] = -MIN(before[axis], 0);
		extent.dims[axis] += MIN(before[axis], 0) + MIN(after[axis], 0);
		if (extent.dims[axis] < 0)
			return fail_input(err,
					  "its pads cut more than there is from axis %zu of %s",
					  axis, extent_format(&lowering->x->extent).string);
	}
	if (extent_equal(&extent, &lowering->x->extent))
		return 0;
	*input =
		op_add_selection(lowering->graph, lowering->node, *input, &selection, &extent, err);
	if (!*input)
		return failure(err);
	lowering->x = &(*input)->array;
	return 0;
}

static int read_pads(struct lowering *lowering, int64_t *before, int64_t *after, struct error *err)
{
	size_t rank = lowering->x->extent.rank;
	struct integers pads, axes;
	unsigned mask;

	if (need_integers(lowering, "pads", 1, &pads, err) < 0 ||
	    read_integers(lowering, "axes", 3, &axes, err) < 0 ||
	    resolve_axes(&axes, rank, &mask, err) < 0)
		return failure(err);
	for (; !axes.is_given && axes.count < rank; axes.count++)
		axes.items[axes.count] = (int64_t)axes.count;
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

int lower_pad(struct lowering *lowering, struct error *err)
{
	struct settings *settings = &lowering->node->settings;
	int64_t before[MAX_RANK] = { 0 }, after[MAX_RANK] = { 0 };
	int mode = PAD_CONSTANT;
	struct extent extent;

	if (read_choice(lowering, "mode", pad_mode_names, ARRAY_SIZE(pad_mode_names), &mode, err) <
		    0 ||
	    read_pads(lowering, before, after, err) < 0 || read_filler(lowering, err) < 0 ||
	    crop(lowering, before, after, err) < 0)
		return failure(err);
	settings->pad_mode = (enum pad_mode)mode;
	extent = lowering->x->extent;
	for (size_t axis = 0; axis < extent.rank; axis++) {
		settings->padding[axis] = MAX(before[axis], 0);
		extent.dims[axis] += settings->padding[axis] + MAX(after[axis], 0);
	}
	if (become(lowering, &pad_op, mode == PAD_CONSTANT ? 2 : 1, lowering->x->type, &extent,
		   err) < 0)
		return failure(err);
	if (mode != PAD_CONSTANT && extent_count(&lowering->x->extent) == 0 &&
	    extent_count(&extent) > 0)
		return fail_input(err, "its input is empty, so it has nothing to pad with");
	return 0;
}
