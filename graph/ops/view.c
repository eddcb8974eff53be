#include "graph/ops/view.h"

#include "graph/ops/kernel.h"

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
