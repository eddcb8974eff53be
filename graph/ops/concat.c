#include "graph/ops/concat.h"

#include "graph/ops/kernel_copy.h"

static struct layout layout_of_piece(const struct node *node, size_t index)
{
	const struct concat_params *params = node->params;
	struct layout layout = node->outputs[0]->layout;

	for (size_t i = 0; i < index; i++)
		layout.offset += node->inputs[i]->array.extent.dims[params->axis] *
				 layout.strides.of[params->axis];
	return layout;
}

static void evaluate_concat(const struct node *node, const struct array *inputs,
			    void *const *outputs)
{
	const struct concat_params *params = node->params;
	size_t stretches = (size_t)extent_span(&inputs->extent, 0, params->axis);
	char *to = outputs[0];

	for (size_t stretch = 0; stretch < stretches; stretch++) {
		for (size_t i = 0; i < node->input_count; i++) {
			size_t bytes = array_bytes(&inputs[i]) / stretches;

			if (bytes > 0)
				to = mempcpy(to, (const char *)inputs[i].data + stretch * bytes,
					     bytes);
		}
	}
}

/* The result is never filled first, and a piece that was made there is left. */
static void emit_concat(const struct node *node, struct kernel *kernel)
{
	const struct tensor *piece = node->inputs[kernel->piece];
	struct layout to = layout_of_piece(node, kernel->piece);

	if (tensor_elements(piece) > 0 && !layout_equal(&piece->array.extent, &piece->layout, &to))
		kernel_copy(kernel, &piece->array, &piece->layout, &to);
}

static bool pieces_cover_result(const struct node *node)
{
	const struct concat_params *params = node->params;
	const struct extent *whole = &node->outputs[0]->array.extent;
	size_t axis = params->axis;
	int64_t covered = 0;

	for (size_t i = 0; i < node->input_count; i++) {
		struct extent piece = node->inputs[i]->array.extent;

		covered += piece.dims[axis];
		piece.dims[axis] = whole->dims[axis];
		if (!extent_equal(&piece, whole))
			return false;
	}
	return node_keeps_type(node) && covered == whole->dims[axis];
}

const struct op concat_op = {
	.name = "Concat",
	.params_size = sizeof(struct concat_params),
	.evaluate = evaluate_concat,
	.emit = emit_concat,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = pieces_cover_result,
	.piece = layout_of_piece,
};
