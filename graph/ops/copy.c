#include "graph/ops/copy.h"

#include "graph/ops/kernel_copy.h"

struct tensor *reshape_add(struct graph *graph, struct node *next, struct tensor *x,
			   const struct extent *extent)
{
	if (extent_equal(&x->array.extent, extent))
		return x;
	if (x->role == CONSTANT && x->origin == FROM_CONSTANTS && !x->scales)
		return constant_new(graph, x->name,
				    &(struct array){ x->array.type, *extent, x->array.data });
	return op_add(graph, next, &reshape_op, &x, 1, x->array.type, extent, "reshaped");
}

void node_become_reshape(struct graph *graph, struct node *node, struct tensor *x)
{
	node_set_op(graph, node, &reshape_op);
	node_set_inputs(graph, node, &x, 1);
	node->type = reshape_op.name;
}

static void evaluate_copy(const struct node *node, const struct array *inputs, void *const *outputs)
{
	(void)node;
	memcpy(outputs[0], inputs->data, array_bytes(inputs));
}

/* The layout pass sees to it that the result can be seen in the input's shape. */
static void emit_copy(const struct node *node, struct kernel *kernel)
{
	const struct tensor *input = node->inputs[0], *result = node->outputs[0];
	struct layout to = result->layout;

	strides_reshape(&result->array.extent, &result->layout.strides, &input->array.extent,
			&to.strides);
	kernel_copy(kernel, &input->array, &input->layout, &to);
}

static bool view_reshaped(const struct node *node, struct layout *out)
{
	const struct tensor *input = node->inputs[0];

	*out = input->layout;
	return strides_reshape(&input->array.extent, &input->layout.strides,
			       &node->outputs[0]->array.extent, &out->strides);
}

static bool keeps_count(const struct node *node)
{
	return node_keeps_type(node) &&
	       tensor_elements(node->outputs[0]) == tensor_elements(node->inputs[0]);
}

const struct op copy_op = {
	.name = "Copy",
	.evaluate = evaluate_copy,
	.emit = emit_copy,
	.keeps_axes = true,
	.keeps_order = true,
	.is_sound = node_keeps_shape,
};

const struct op reshape_op = {
	.name = "Reshape",
	.evaluate = evaluate_copy,
	.emit = emit_copy,
	.is_pure = true,
	.keeps_order = true,
	.is_sound = keeps_count,
	.view = view_reshaped,
};
