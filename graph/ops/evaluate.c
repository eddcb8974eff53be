/* Working tensors out on the host, before the model runs. */
#include "graph/ops/ops.h"

#define MAX_DEPTH 2000

static int evaluate_node(struct graph *graph, struct node *node, struct error *err)
{
	autofree struct array *inputs = calloc(node->input_count + 1, sizeof(*inputs));
	bool is_empty = tensor_elements(node->outputs[0]) == 0;
	void *outputs[MAX_OUTPUTS] = { 0 };

	if (node->op == &reshape_op) {
		node->outputs[0]->array.data = node->inputs[0]->array.data;
		return 0;
	}
	if (!inputs)
		return fail_memory(err);
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			inputs[i] = node->inputs[i]->array;
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i] &&
		    !(outputs[i] = array_allocate(&node->outputs[i]->array, &graph->arena)))
			return fail_memory(err);
	if (!is_empty && node->op->evaluate(node, inputs, outputs, err) < 0)
		return fail_in_node(err, node);
	return 0;
}

static int evaluate(struct graph *graph, struct tensor *tensor, size_t depth, struct error *err)
{
	if (!tensor || tensor->array.data)
		return 0;
	if (tensor->role == INPUT)
		return fail_input(err, "it depends on the input '%s'; give that with --input",
				  tensor->name);
	if (depth > MAX_DEPTH)
		return fail_input(err, "it depends on a chain of over %d nodes", MAX_DEPTH);
	for (size_t i = 0; i < tensor->producer->input_count; i++)
		if (evaluate(graph, tensor->producer->inputs[i], depth + 1, err) < 0)
			return failure(err);
	return evaluate_node(graph, tensor->producer, err);
}

int tensor_evaluate(struct graph *graph, struct tensor *tensor, struct error *err)
{
	return evaluate(graph, tensor, 0, err);
}

void node_fold(struct graph *graph, struct node *node)
{
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		if (node->outputs[i]) {
			node->outputs[i]->role = CONSTANT;
			node->outputs[i]->producer = NULL;
		}
	}
	node_remove(graph, node);
}
