/* Removes what no output depends on. */
#include "graph/passes/pass.h"

void graph_remove_dead_nodes(struct graph *graph)
{
	graph_count_uses(graph);
	FOR_EACH_NODE_BACKWARDS(node, graph) {
		bool is_used = node->outputs[0]->uses > 0;

		for (size_t i = 1; i < MAX_OUTPUTS; i++) {
			if (node->outputs[i] && node->outputs[i]->uses == 0)
				node->outputs[i] = NULL;
			is_used |= node->outputs[i] != NULL;
		}
		if (is_used)
			continue;
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i])
				node->inputs[i]->uses--;
		node_remove(graph, node);
	}
}

static struct tensor *behind_identities(struct tensor *tensor)
{
	const struct node *node = tensor ? tensor->producer : NULL;

	return node && node->op->keeps_order && node->op->is_pure &&
			       extent_equal(&tensor->array.extent, &node->inputs[0]->array.extent)
		       ? node->inputs[0]
		       : tensor;
}

/* Identity, Dropout and the like do nothing, and would keep their neighbours from fusing. */
static int remove_dead_nodes(struct pass_run *run, struct error *err)
{
	struct graph *graph = run->graph;

	(void)err;
	FOR_EACH_NODE(node, graph)
		for (size_t i = 0; i < node->input_count; i++)
			node->inputs[i] = behind_identities(node->inputs[i]);
	for (size_t i = 0; i < graph->output_count; i++)
		graph->outputs[i].tensor = behind_identities(graph->outputs[i].tensor);
	graph_remove_dead_nodes(graph);
	return 0;
}

const struct pass dead_nodes_pass = {
	.name = "dead-nodes",
	.run = remove_dead_nodes,
};
