#include "graph/ops/evaluate.h"

#include <inttypes.h>

#include "base/memory.h"

#define MAX_DEPTH 2000

static int check_indices(const struct node *node, const struct array *inputs, struct error *err)
{
	const struct indexing indexing = node->op->indexing(node);
	const struct array *indices = &inputs[indexing.input];

	for (int64_t i = 0, count = extent_count(&indices->extent); i < count; i++) {
		int64_t index = array_integer(indices, i);
		int64_t size = indexing.sizes[(size_t)i % indexing.count];

		if (index < -size || index >= size)
			return fail_input(err,
					  "element %" PRId64 " of '%s' is %" PRId64
					  ", which is no index into %" PRId64 " rows",
					  i, node->inputs[indexing.input]->name, index, size);
	}
	return 0;
}

int node_evaluate(const struct node *node, const struct array *inputs, struct arena *arena,
		  struct array results[MAX_OUTPUTS], struct error *err)
{
	void *outputs[MAX_OUTPUTS] = { 0 };

	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		if (!node->outputs[i])
			continue;
		results[i] = node->outputs[i]->array;
		outputs[i] = array_allocate(&results[i], arena);
		if (!outputs[i])
			return fail_memory(err);
	}
	if (tensor_elements(node->outputs[0]) == 0)
		return 0;
	if (node->op->indexing && check_indices(node, inputs, err) < 0)
		return fail_in_node(err, node);
	if (node->op->call)
		return node->op->call(node, inputs, outputs, err);
	node->op->evaluate(node, inputs, outputs);
	return 0;
}

static int evaluate_outputs(struct graph *graph, struct node *node, struct error *err)
{
	autofree struct array *inputs = xcalloc(node->input_count, sizeof(*inputs));
	struct array results[MAX_OUTPUTS] = { 0 };

	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			inputs[i] = node->inputs[i]->array;
	if (node->op->keeps_order)
		results[0].data = inputs[0].data;
	else if (node_evaluate(node, inputs, &graph->arena, results, err) < 0)
		return failure(err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			node->outputs[i]->array.data = results[i].data;
	return 0;
}

static int evaluate(struct graph *graph, struct tensor *tensor, size_t depth, struct error *err)
{
	if (!tensor || tensor->array.data)
		return 0;
	if (tensor->role == INPUT)
		return fail_input(err, "it depends on the input '%s'; give that with --input",
				  tensor->name);
	if (!tensor->producer->op || tensor->producer->op->call)
		return fail_input(err, "it depends on what the operator %s gives",
				  tensor->producer->type);
	if (depth > MAX_DEPTH)
		return fail_input(err, "it depends on a chain of over %d nodes", MAX_DEPTH);
	for (size_t i = 0; i < tensor->producer->input_count; i++)
		if (evaluate(graph, tensor->producer->inputs[i], depth + 1, err) < 0)
			return failure(err);
	return evaluate_outputs(graph, tensor->producer, err);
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
