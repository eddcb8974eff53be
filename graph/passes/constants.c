/* Constant folding. */
#include "graph/ops/count.h"
#include "graph/ops/evaluate.h"
#include "graph/ops/map.h"
#include "graph/ops/view.h"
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

/* A table for each size, such as a mask or a slice of some weights, would take far too much room.
 */
static bool may_follow_open_sizes(const struct node *node)
{
	const struct tensor *result = node->outputs[0];

	return tensor_elements(result) > 1 &&
	       (result->origin == FROM_SIZES || node->op == &count_op ||
		(node->op == &view_op &&
		 tensor_elements(result) > tensor_elements(node->inputs[0])));
}

/* A product may yet take the bytes themselves. */
static bool dequantises_bytes(const struct node *node)
{
	return node_function(node) == &fn_dequantize && node->inputs[0]->array.type->bits == 8;
}

static int fold_constants(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		if (!can_fold(node) ||
		    (run->graph->has_open_sizes && may_follow_open_sizes(node)) ||
		    (run->graph->multiplies_bytes && dequantises_bytes(node)))
			continue;
		if (tensor_evaluate(run->graph, node->outputs[0], err) < 0)
			return failure(err);
		node_fold(run->graph, node);
	}
	return 0;
}

const struct pass constants_pass = {
	.name = "constants",
	.run = fold_constants,
};
