/* Shape inference. It also parses the attributes, which only the shapes give a meaning. */
#include "graph/onnx/lower/operators.h"
#include "graph/passes/pass.h"

static int infer_shapes(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		const char *type = node->type;

		if (!node->op && operator_lower(run->graph, node, err) < 0)
			return fail_at(err, "node '%s' (%s)", node->name, type);
	}
	return 0;
}

const struct pass shapes_pass = { "shapes", infer_shapes, true, { NULL } };
