#include "graph/ops/ops.h"

bool node_is_heavy(const struct node *node)
{
	const struct tensor *data = node_input(node, PRODUCT_DATA);

	if (node->op != &matmul_op && (node->op != &conv_op || data->array.extent.rank != 4))
		return false;
	return data->array.type == FLOAT32 && tensor_elements(data) > 0 && !node_is_idle(node);
}

size_t node_part_count(const struct node *node)
{
	return node->op == &concat_op ? node->input_count : 1;
}

bool node_is_idle(const struct node *node)
{
	return node->is_view || tensor_elements(node->outputs[0]) == 0;
}

struct tensor *op_add(struct graph *graph, struct node *next, const struct op *op,
		      struct tensor *const *inputs, size_t input_count, enum element type,
		      const struct extent *extent, const char *suffix, struct error *err)
{
	const struct tensor *namesake = next ? next->outputs[0] : inputs[0];
	struct tensor *output = tensor_new(graph, name_derive(graph, namesake->name, suffix));
	struct node *node = output ? node_new(graph, next, output->name, op->name) : NULL;

	if (!node || node_set_inputs(graph, node, inputs, input_count, err) < 0) {
		(void)fail_memory(err);
		return NULL;
	}
	output->array = (struct array){ type, *extent, NULL };
	output->has_extent = true;
	node->op = op;
	node_set_output(node, 0, output);
	return output;
}

struct tensor *op_add_selection(struct graph *graph, struct node *next, struct tensor *input,
				const struct selection *selection, const struct extent *extent,
				struct error *err)
{
	struct tensor *output = op_add(graph, next, &select_op, &input, 1, input->array.type,
				       extent, "selected", err);

	if (output)
		output->producer->settings.selection = *selection;
	return output;
}
