#include "graph/ops/view.h"

#include "graph/ops/kernel_copy.h"

struct view_params view_of_broadcast(const struct extent *from, const struct extent *to)
{
	struct view_params view = { 0 };

	for (size_t axis = 0; axis < from->rank; axis++) {
		if (from->dims[axis] != 1) {
			view.axis[to->rank - from->rank + axis] = axis;
			view.step[to->rank - from->rank + axis] = 1;
		}
	}
	return view;
}

struct tensor *view_add(struct graph *graph, struct node *next, struct tensor *input,
			const struct view_params *view, const struct extent *extent)
{
	struct tensor *output =
		op_add(graph, next, &view_op, &input, 1, input->array.type, extent, "selected");

	*(struct view_params *)output->producer->params = *view;
	return output;
}

struct tensor *broadcast_add(struct graph *graph, struct node *next, struct tensor *x,
			     const struct extent *extent)
{
	const struct view_params view = view_of_broadcast(&x->array.extent, extent);

	return extent_equal(&x->array.extent, extent) ? x : view_add(graph, next, x, &view, extent);
}

/* Also transposes @extent. */
static struct view_params view_of_transpose(struct extent *extent)
{
	struct view_params view = { 0 };
	const struct extent from = *extent;

	for (size_t axis = 0; axis < from.rank; axis++) {
		view.axis[axis] = axis + 2 < from.rank ? axis : 2 * from.rank - 3 - axis;
		view.step[axis] = 1;
		extent->dims[axis] = from.dims[view.axis[axis]];
	}
	return view;
}

struct tensor *transpose_add(struct graph *graph, struct node *next, struct tensor *x)
{
	struct extent extent = x->array.extent;
	const struct view_params view = view_of_transpose(&extent);

	return view_add(graph, next, x, &view, &extent);
}

bool view_equals(const struct node *node, const struct view_params *view)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct view_params *own = node->params;

	for (size_t axis = 0; axis < extent->rank; axis++)
		if (extent->dims[axis] > 1 &&
		    (own->step[axis] != view->step[axis] ||
		     (own->step[axis] != 0 && own->axis[axis] != view->axis[axis])))
			return false;
	return memcmp(own->start, view->start, sizeof(own->start)) == 0;
}

struct tensor *view_transposed_from(const struct tensor *tensor)
{
	const struct node *node = tensor->producer;
	struct view_params view;
	struct extent extent;

	if (!node || node->op != &view_op || node->inputs[0]->array.extent.rank < 2)
		return NULL;
	extent = node->inputs[0]->array.extent;
	view = view_of_transpose(&extent);
	return extent_equal(&extent, &tensor->array.extent) && view_equals(node, &view)
		       ? node->inputs[0]
		       : NULL;
}

static struct layout layout_within(const struct node *node, const struct layout *from)
{
	const struct view_params *view = node->params;
	struct layout layout = { from->root, from->offset, { { 0 } } };

	layout.offset +=
		index_offset(view->start, node->inputs[0]->array.extent.rank, &from->strides);
	for (size_t axis = 0; axis < node->outputs[0]->array.extent.rank; axis++)
		layout.strides.of[axis] = view->step[axis] * from->strides.of[view->axis[axis]];
	return layout;
}

static void evaluate_view(const struct node *node, const struct array *inputs, void *const *outputs)
{
	struct layout layout = layout_within(
		node, &(struct layout){ .strides = strides_row_major(&inputs->extent) });

	gather_elements(inputs->type, &node->outputs[0]->array.extent,
			(const char *)inputs->data +
				layout.offset * (int64_t)element_bytes(inputs->type),
			&layout.strides, outputs[0]);
}

static void emit_view(const struct node *node, struct kernel *kernel)
{
	struct layout from = layout_within(node, &node->inputs[0]->layout);

	kernel_copy(kernel, &node->outputs[0]->array, &from, &node->outputs[0]->layout);
}

static bool find_view(const struct node *node, struct layout *out)
{
	*out = layout_within(node, &node->inputs[0]->layout);
	return true;
}

const struct op view_op = {
	.name = "Select",
	.params_size = sizeof(struct view_params),
	.evaluate = evaluate_view,
	.emit = emit_view,
	.is_pure = true,
	.is_sound = node_keeps_type,
	.view = find_view,
};
