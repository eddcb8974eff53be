/* Constant folding. */
#include "graph/ops/evaluate.h"
#include "graph/passes/pass.h"

/* A few bytes of a model can ask for any amount, which is then better left to a view. */
#define MAX_FOLDED_BYTES ((size_t)1 << 30)

static bool can_fold(const struct node *node)
{
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && node->inputs[i]->role != CONSTANT)
			return false;
	return node->op->is_pure && tensor_bytes(node->outputs[0]) <= MAX_FOLDED_BYTES;
}

static int fold_constants(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		if (!can_fold(node))
			continue;
		if (tensor_evaluate(run->graph, node->outputs[0], err) < 0)
			return failure(err);
		node_fold(run->graph, node);
	}
	return 0;
}

const struct pass constants_pass = { "constants", fold_constants, false, { NULL } };
