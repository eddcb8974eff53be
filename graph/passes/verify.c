#include "graph/passes/verify.h"

#include "base/memory.h"

static int check_ready(const struct tensor *tensor, const bool *is_made, struct error *err)
{
	if (!tensor->has_extent)
		return fail(err, ERR_FAILED, "'%s' has no shape", tensor->name);
	if (tensor->role == COMPUTED && !is_made[tensor->id])
		return fail(err, ERR_FAILED, "'%s' is read before it is made", tensor->name);
	if (tensor->role == CONSTANT && !tensor->array.data)
		return fail(err, ERR_FAILED, "the constant '%s' has no value", tensor->name);
	return 0;
}

static int check_node(const struct node *node, bool *is_made, struct error *err)
{
	if (!node->op || !node_input(node, 0) || !node->outputs[0])
		return fail(err, ERR_FAILED, "it is unfinished");
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && check_ready(node->inputs[i], is_made, err) < 0)
			return failure(err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		const struct tensor *output = node->outputs[i];

		if (!output)
			continue;
		if (is_made[output->id] || output->producer != node || output->role != COMPUTED)
			return fail(err, ERR_FAILED, "'%s' has another source too", output->name);
		is_made[output->id] = true;
		if (check_ready(output, is_made, err) < 0)
			return failure(err);
	}
	if (node->op->is_sound && !node->op->is_sound(node))
		return fail(err, ERR_FAILED, "its inputs do not fit its result");
	return 0;
}

int graph_verify(const struct graph *graph, struct error *err)
{
	autofree bool *is_made = xcalloc(graph->tensor_count, sizeof(*is_made));

	FOR_EACH_NODE(node, graph)
		if (check_node(node, is_made, err) < 0)
			return fail_in_node(err, node);
	for (size_t i = 0; i < graph->output_count; i++)
		if (check_ready(graph->outputs[i].tensor, is_made, err) < 0)
			return failure(err);
	return 0;
}
