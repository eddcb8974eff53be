/* Shape inference. It also parses the attributes, which only the shapes give a meaning. */
#include "graph/onnx/support.h"
#include "graph/passes/pass.h"

static int infer_shapes(struct pass_run *run, struct error *err)
{
	return graph_lower(run->graph, run->options->allows_gaps, err);
}

const struct pass shapes_pass = {
	.name = "shapes",
	.run = infer_shapes,
	.is_needed = true,
};
