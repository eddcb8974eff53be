#include "graph/onnx/lower/build.h"

#include <stdarg.h>
#include <stdio.h>

#include "graph/ops/concat.h"
#include "graph/ops/copy.h"
#include "graph/ops/count.h"
#include "graph/ops/map.h"
#include "graph/ops/pad.h"
#include "graph/ops/runs.h"
#include "graph/ops/view.h"

struct tensor *input_of(const struct lowering *l, size_t index)
{
	return node_input(l->node, index);
}

static struct tensor *stand_in(struct lowering *l)
{
	return number(l, FLOAT32, 0);
}

bool require(struct lowering *l, bool condition, const char *format, ...)
{
	va_list args;

	if (condition || l->has_failed)
		return !l->has_failed;
	l->has_failed = true;
	l->problem.kind = ERR_INPUT;
	va_start(args, format);
	vsnprintf(l->problem.message, sizeof(l->problem.message), format, args);
	va_end(args);
	return false;
}

static bool has_axes(struct lowering *l, const struct tensor *x, size_t count)
{
	return require(l, rank_of(x) >= count, "'%s' is %s, and must have at least %zu axes",
		       x->name, tensor_format(x).string, count);
}

static bool fits_rank(struct lowering *l, size_t rank)
{
	return require(l, rank <= MAX_RANK, "it needs %zu axes, and the most is %d", rank,
		       MAX_RANK);
}

static bool is_sound(struct lowering *l, const struct extent *extent)
{
	l->has_failed = l->has_failed || extent_check(extent, &l->problem) < 0;
	return !l->has_failed;
}

static bool have_one_type(struct lowering *l, struct tensor *const *tensors, size_t count)
{
	for (size_t i = 1; i < count && !l->has_failed; i++)
		l->has_failed = need_type(tensors[i], tensors[0]->array.type, &l->problem) < 0;
	return !l->has_failed;
}

/* A node before the one in hand, under its name, with a new tensor as its output. */
static struct node *add_part(struct lowering *l, struct tensor *const *inputs, size_t count)
{
	struct node *node = node_new(l->graph, l->node, l->node->name, l->node->type);
	char suffix[24];

	snprintf(suffix, sizeof(suffix), "%zu", l->graph->tensor_count - l->first_tensor);
	node_set_inputs(l->graph, node, inputs, count);
	node_set_output(node, 0, tensor_new(l->graph, name_derive(l->graph, node->name, suffix)));
	return node;
}

static bool has_room(struct lowering *l)
{
	return require(l, l->graph->tensor_count < MAX_TENSORS,
		       "the model comes to over %d tensors", MAX_TENSORS);
}

struct tensor *operation(struct lowering *l, const struct op *op, void *params,
			 const struct dtype *type, struct extent extent,
			 struct tensor *const *inputs, size_t count)
{
	struct node *node = is_sound(l, &extent) && has_room(l) ? add_part(l, inputs, count) : NULL;

	if (params)
		*(void **)params = graph_alloc(l->graph, 1, op->params_size);
	if (!node)
		return stand_in(l);
	node->op = op;
	node->params = params ? *(void **)params : graph_alloc(l->graph, 1, op->params_size);
	node->outputs[0]->array = (struct array){ type, extent, NULL };
	node->outputs[0]->has_extent = true;
	return node->outputs[0];
}

struct tensor *lowered_with(struct lowering *l, lower_function *lower,
			    const struct node_attribute *attributes, size_t attribute_count,
			    struct tensor *const *inputs, size_t count)
{
	struct node *node = has_room(l) ? add_part(l, inputs, count) : NULL;
	struct tensor *result;

	if (!node)
		return stand_in(l);
	result = node->outputs[0];
	node->attributes = (struct node_attribute *)attributes;
	node->attribute_count = attribute_count;
	node_name_outputs(l->graph, node, &result, 1);
	l->has_failed = lower_node(l->graph, node, l->known, lower, &l->problem) < 0;
	node->attribute_count = 0;
	return l->has_failed ? stand_in(l) : result;
}

struct tensor *lowered(struct lowering *l, lower_function *lower, struct tensor *const *inputs,
		       size_t count)
{
	return lowered_with(l, lower, l->node->attributes, l->node->attribute_count, inputs, count);
}

/* Nothing reads the newest node's result yet, so that node can give the output itself. */
static void give_output(struct lowering *l, struct tensor *output, struct tensor *result)
{
	struct node *node = result->producer;

	if (l->node->named_output_count > 1 || result->id < l->first_tensor || !node ||
	    node != l->node->previous) {
		node = node_new(l->graph, l->node, l->node->name, l->node->type);
		node_set_op(l->graph, node, &reshape_op);
		node_set_inputs(l->graph, node, &result, 1);
	}
	output->array = (struct array){ result->array.type, result->array.extent, NULL };
	output->has_extent = true;
	node_set_output(node, 0, output);
}

int become_all(struct lowering *l, struct tensor *const *results, size_t count, struct error *err)
{
	if (!require(l, l->node->named_output_count <= count, "it has too many outputs")) {
		*err = l->problem;
		return failure(err);
	}
	for (size_t i = 0; i < count; i++)
		if (wants_output(l, i))
			give_output(l, l->node->named_outputs[i], results[i]);
	node_remove(l->graph, l->node);
	return 0;
}

int become(struct lowering *l, struct tensor *result, struct error *err)
{
	return become_all(l, &result, 1, err);
}

struct tensor *number(struct lowering *l, const struct dtype *type, double value)
{
	return constant_scalar(l->graph, "number", type, value);
}

struct tensor *integer(struct lowering *l, int64_t value)
{
	struct tensor *tensor = number(l, INT64, 0);

	store_integer(INT64, (void *)tensor->array.data, 0, value);
	return tensor;
}

struct tensor *applied_as(struct lowering *l, const struct function *function,
			  const struct dtype *type, struct tensor *const *operands, size_t count)
{
	struct extent extent = { 0 };
	struct tensor *result;

	for (size_t i = 0; i < count; i++)
		require(l, extent_broadcast(&extent, &operands[i]->array.extent),
			"'%s' is %s, which does not broadcast with %s", operands[i]->name,
			extent_format(&operands[i]->array.extent).string,
			extent_format(&extent).string);
	require(l, is_real(type) ? function->real != NULL : function->integer != NULL,
		"it does not take %s", type->name);
	result = operation(l, &map_op, NULL, type, extent, operands, count);
	if (!l->has_failed)
		formula_set(result->producer->params, function, type);
	return result;
}

struct tensor *applied(struct lowering *l, const struct function *function,
		       struct tensor *const *operands, size_t count)
{
	size_t first = function == &fn_where;

	have_one_type(l, operands + first, count - first);
	return applied_as(l, function,
			  function->is_predicate ? BOOLEAN : operands[first]->array.type, operands,
			  count);
}

struct tensor *with_number(struct lowering *l, const struct function *function, struct tensor *x,
			   double value)
{
	return apply(l, function, x, number(l, x->array.type, value));
}

struct tensor *masked(struct lowering *l, struct tensor *x, struct tensor *condition,
		      double otherwise)
{
	return apply(l, &fn_where, condition, x, number(l, x->array.type, otherwise));
}

struct tensor *clipped(struct lowering *l, struct tensor *x, double low, double high)
{
	return apply(l, &fn_clip, x, number(l, x->array.type, low), number(l, x->array.type, high));
}

struct tensor *converted(struct lowering *l, struct tensor *x, const struct dtype *type)
{
	const struct dtype *from = x->array.type;

	if (from == type || l->has_failed)
		return x;
	if ((is_half(from) || is_half(type)) && from != FLOAT32 && type != FLOAT32)
		return converted(l, converted(l, x, FLOAT32), type);
	return applied_as(l,
			  type == BOOLEAN  ? &fn_nonzero
			  : !is_real(from) ? &fn_cast
			  : is_real(type)  ? &fn_convert
					   : &fn_truncate,
			  type, &x, 1);
}

struct tensor *reduced(struct lowering *l, const struct function *combine, struct tensor *x,
		       unsigned axes)
{
	struct extent extent = x->array.extent;
	struct reduction_params *params;

	if (!axes)
		return x;
	for (size_t axis = 0; axis < extent.rank; axis++)
		extent.dims[axis] = axes >> axis & 1 ? 1 : extent.dims[axis];
	x = operation(l, &reduce_op, &params, x->array.type, extent, &x, 1);
	params->axes = axes;
	params->combine = combine;
	return x;
}

struct tensor *averaged(struct lowering *l, struct tensor *x, unsigned axes)
{
	x = reduced(l, &fn_add, x, axes);
	if (axes && !l->has_failed)
		((struct reduction_params *)x->producer->params)->averages = true;
	return x;
}

struct tensor *positions(struct lowering *l, int64_t count, size_t later_axes)
{
	return extended(l,
			operation(l, &count_op, NULL, INT64, EXTENT(count), TENSORS(integer(l, 0))),
			later_axes);
}

struct tensor *reshaped(struct lowering *l, struct tensor *x, struct extent extent)
{
	if (extent_equal(&extent, &x->array.extent) || !is_sound(l, &extent))
		return x;
	require(l, extent_count(&extent) == tensor_elements(x),
		"'%s' is %s, which cannot become %s", x->name,
		extent_format(&x->array.extent).string, extent_format(&extent).string);
	if (x->role == CONSTANT && !l->has_failed)
		return constant_new(l->graph, x->name,
				    &(struct array){ x->array.type, extent, x->array.data });
	return operation(l, &reshape_op, NULL, x->array.type, extent, &x, 1);
}

struct tensor *regrouped(struct lowering *l, struct tensor *x, size_t axis, size_t count,
			 struct extent others)
{
	struct extent extent = x->array.extent;

	if (!has_axes(l, x, axis + count) || !fits_rank(l, extent.rank - count + others.rank))
		return x;
	extent.rank = axis;
	for (size_t i = 0; i < others.rank; i++)
		extent.dims[extent.rank++] = others.dims[i];
	for (size_t i = axis + count; i < rank_of(x); i++)
		extent.dims[extent.rank++] = size_of(x, i);
	return reshaped(l, x, extent);
}

struct tensor *merged(struct lowering *l, struct tensor *x, size_t axis, size_t count)
{
	if (!has_axes(l, x, axis + count))
		return x;
	return regrouped(l, x, axis, count,
			 EXTENT(extent_span(&x->array.extent, axis, axis + count)));
}

struct tensor *squeezed(struct lowering *l, struct tensor *x, unsigned axes)
{
	struct extent extent = { 0 };

	for (size_t axis = 0; axis < rank_of(x); axis++)
		if (!(axes >> axis & 1))
			extent.dims[extent.rank++] = size_of(x, axis);
	return reshaped(l, x, extent);
}

struct tensor *extended(struct lowering *l, struct tensor *x, size_t count)
{
	struct extent extent = x->array.extent;

	if (!fits_rank(l, extent.rank + count))
		return x;
	while (count-- > 0)
		extent.dims[extent.rank++] = 1;
	return reshaped(l, x, extent);
}

static struct tensor *viewed(struct lowering *l, struct tensor *x, const struct view_params *view,
			     struct extent extent)
{
	struct view_params *params;

	x = operation(l, &view_op, &params, x->array.type, extent, &x, 1);
	*params = *view;
	return x;
}

struct tensor *broadcast(struct lowering *l, struct tensor *x, struct extent extent)
{
	struct view_params view;

	l->has_failed = l->has_failed || need_broadcast_to(x, &extent, &l->problem) < 0;
	if (l->has_failed || extent_equal(&extent, &x->array.extent))
		return x;
	view = view_of_broadcast(&x->array.extent, &extent);
	return viewed(l, x, &view, extent);
}

struct tensor *filled(struct lowering *l, const struct dtype *type, struct extent extent,
		      double value)
{
	return broadcast(l, number(l, type, value), extent);
}

struct tensor *permuted(struct lowering *l, struct tensor *x, const size_t *order, size_t count)
{
	struct extent extent = { .rank = count };
	struct view_params view = { 0 };
	bool changes = false;

	if (!require(l, rank_of(x) == count, "'%s' is %s, and must have %zu axes", x->name,
		     tensor_format(x).string, count))
		return x;
	for (size_t axis = 0; axis < count; axis++) {
		view.axis[axis] = order[axis];
		view.step[axis] = 1;
		extent.dims[axis] = size_of(x, order[axis]);
		changes |= order[axis] != axis;
	}
	return changes ? viewed(l, x, &view, extent) : x;
}

struct tensor *moved(struct lowering *l, struct tensor *x, size_t from, size_t to)
{
	size_t order[MAX_RANK];

	if (!has_axes(l, x, from + 1) || !has_axes(l, x, to + 1))
		return x;
	for (size_t axis = 0, next = 0; axis < rank_of(x); axis++) {
		next += axis != to && next == from;
		order[axis] = axis == to ? from : next++;
	}
	return permuted(l, x, order, rank_of(x));
}

struct tensor *sliced(struct lowering *l, struct tensor *x, size_t axis, int64_t start,
		      int64_t count)
{
	struct extent extent = x->array.extent;
	struct view_params view = view_of_broadcast(&extent, &extent);

	if (!has_axes(l, x, axis + 1) ||
	    !require(l, start >= 0 && count >= 0 && count <= extent.dims[axis] - start,
		     "'%s' is %s, which is too short along axis %zu", x->name,
		     tensor_format(x).string, axis) ||
	    count == extent.dims[axis])
		return x;
	view.start[axis] = count > 0 ? start : 0;
	extent.dims[axis] = count;
	return viewed(l, x, &view, extent);
}

struct tensor *reversed(struct lowering *l, struct tensor *x, size_t axis)
{
	struct view_params view = view_of_broadcast(&x->array.extent, &x->array.extent);

	if (size_of(x, axis) <= 1)
		return x;
	view.start[axis] = size_of(x, axis) - 1;
	view.step[axis] = -1;
	return viewed(l, x, &view, x->array.extent);
}

struct tensor *framed(struct lowering *l, struct tensor *x, size_t axis, int64_t start,
		      int64_t count, double filler)
{
	struct pad_params *params;
	struct extent extent;
	int64_t first, end;

	if (!require(l, count >= 0 && count <= MAX_COUNT, "a size is negative or too large"))
		return x;
	first = MAX(MIN(start, size_of(x, axis)), 0);
	end = MAX(MIN(start + count, size_of(x, axis)), first);
	x = sliced(l, x, axis, first, end - first);
	if (end - first == count || l->has_failed)
		return x;
	extent = x->array.extent;
	extent.dims[axis] = count;
	if (first == end)
		return filled(l, x->array.type, extent, filler);
	x = operation(l, &pad_op, &params, x->array.type, extent,
		      TENSORS(x, number(l, x->array.type, filler)));
	params->before[axis] = first - start;
	return x;
}

struct tensor *repeated(struct lowering *l, struct tensor *x, size_t axis, int64_t count, bool each)
{
	struct extent extent;

	if (count == 1)
		return x;
	x = merged(l, x, axis + each, 0);
	if (l->has_failed)
		return x;
	extent = x->array.extent;
	extent.dims[axis + each] = count;
	return merged(l, broadcast(l, x, extent), axis, 2);
}

struct tensor *joined(struct lowering *l, size_t axis, struct tensor *const *pieces, size_t count)
{
	struct extent extent = pieces[0]->array.extent;
	struct concat_params *params;
	struct tensor *whole;

	if (!has_axes(l, pieces[0], axis + 1) || !have_one_type(l, pieces, count))
		return pieces[0];
	for (size_t i = 1; i < count && !l->has_failed; i++) {
		struct extent piece = pieces[i]->array.extent;

		extent.dims[axis] += piece.dims[axis];
		piece.dims[axis] = extent.dims[axis];
		require(l, extent_equal(&piece, &extent) && is_sound(l, &extent),
			"'%s' is %s, which cannot join %s along axis %zu", pieces[i]->name,
			tensor_format(pieces[i]).string, tensor_format(pieces[0]).string, axis);
	}
	whole = operation(l, &concat_op, &params, pieces[0]->array.type, extent, pieces, count);
	params->axis = axis;
	return whole;
}
