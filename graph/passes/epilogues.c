/*
 * The built-in tasks can add a bias, then a residual, then clip, while a result is in a register.
 * The fused node stands where the later one did, where all its inputs are ready.
 */
#include <math.h>

#include "graph/ops/map.h"
#include "graph/ops/product.h"
#include "graph/passes/pass.h"

enum figure {
	BIASES,
	RESIDUALS,
	ACTIVATIONS,
};

/* The node that gives this input, if nothing else needs that, and its task can do more. */
static struct node *open_producer(const struct node *node, size_t index)
{
	const struct tensor *input = node->inputs[index];
	struct node *producer = input->producer;

	if (!producer || input->uses != 1 || !producer->op->epilogue || !node_task(producer) ||
	    !extent_equal(&input->array.extent, &node->outputs[0]->array.extent))
		return NULL;
	return producer->op->epilogue(producer).activation->kind == ACTIVATION_NONE ? producer
										    : NULL;
}

static bool is_bias(const struct tensor *addend, struct extent result, size_t axis)
{
	for (size_t i = 0; i < result.rank; i++)
		result.dims[i] = i == axis ? result.dims[i] : 1;
	return extent_broadcasts_to(&addend->array.extent, &result) &&
	       tensor_elements(addend) == result.dims[axis];
}

static bool take_addend(struct pass_run *run, const struct node *producer, struct tensor *addend)
{
	const struct epilogue epilogue = producer->op->epilogue(producer);
	const struct extent *result = &producer->outputs[0]->array.extent;
	bool as_bias = !*epilogue.bias && is_bias(addend, *result, epilogue.bias_axis);

	if (*epilogue.residual || !(as_bias || extent_equal(&addend->array.extent, result)))
		return false;
	*(as_bias ? epilogue.bias : epilogue.residual) = addend;
	run->figures[as_bias ? BIASES : RESIDUALS]++;
	return true;
}

static void fuse_sum(struct pass_run *run, struct node *node)
{
	for (size_t i = 0; i < 2; i++) {
		struct node *producer = open_producer(node, i);

		if (producer && take_addend(run, producer, node->inputs[!i])) {
			node_absorb(run->graph, node, producer);
			return;
		}
	}
}

static bool read_bound(const struct tensor *bound, float *out)
{
	return tensor_is_scalar_constant(bound) && isfinite(*out = array_float(&bound->array, 0));
}

static void fuse_activation(struct pass_run *run, struct node *node)
{
	struct node *producer = open_producer(node, 0);
	bool clips = node_function(node) == &fn_clip;
	float low = 0, high = 0;

	if (!producer || (clips && !(read_bound(node->inputs[1], &low) &&
				     read_bound(node->inputs[2], &high) && low <= high)))
		return;
	*producer->op->epilogue(producer).activation =
		(struct activation){ clips ? ACTIVATION_CLIP : ACTIVATION_RELU, low, high };
	run->figures[ACTIVATIONS]++;
	node_absorb(run->graph, node, producer);
}

static int fuse_epilogues(struct pass_run *run, struct error *err)
{
	(void)err;
	FOR_EACH_NODE(node, run->graph) {
		const struct function *function = node_function(node);

		if (function == &fn_add)
			fuse_sum(run, node);
		else if (function == &fn_relu || function == &fn_clip)
			fuse_activation(run, node);
	}
	return 0;
}

const struct pass epilogues_pass = {
	"epilogues", fuse_epilogues, false, { "biases", "residuals", "activations" }
};
