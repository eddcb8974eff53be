/*
 * The built-in tasks can add a bias, then a residual, then clip, while a result is in a register.
 * The fused node takes the place of the later one, where all its inputs are ready.
 */
#include <math.h>

#include "graph/passes/passes.h"

enum figure {
	BIASES,
	RESIDUALS,
	ACTIVATIONS,
};

/* The heavy node that gives this input, if nothing else needs that, and it can do more. */
static struct node *open_product(const struct node *node, size_t index)
{
	const struct tensor *input = node->inputs[index];
	struct node *product = input->producer;

	return product && input->uses == 1 && node_is_heavy(product) &&
			       product->settings.activation == ACTIVATION_NONE &&
			       extent_equal(&input->array.extent, &node->outputs[0]->array.extent)
		       ? product
		       : NULL;
}

static bool is_bias(const struct node *product, const struct tensor *addend)
{
	struct extent filters = product->outputs[0]->array.extent;
	size_t axis = product->op == &conv_op ? 1 : filters.rank - 1;

	for (size_t i = 0; i < filters.rank; i++)
		filters.dims[i] = i == axis ? filters.dims[i] : 1;
	return extent_broadcasts_to(&addend->array.extent, &filters) &&
	       tensor_elements(addend) == filters.dims[axis];
}

/* Returns which of the product's inputs the addend becomes, or 0 for none. */
static size_t slot_for(const struct node *product, const struct tensor *addend)
{
	if (!product || product->inputs[PRODUCT_RESIDUAL])
		return 0;
	if (!product->inputs[PRODUCT_BIAS] && is_bias(product, addend))
		return PRODUCT_BIAS;
	return extent_equal(&addend->array.extent, &product->outputs[0]->array.extent)
		       ? PRODUCT_RESIDUAL
		       : 0;
}

static int fuse_sum(struct pass_run *run, struct node *node, struct error *err)
{
	for (size_t i = 0; i < 2; i++) {
		struct node *product = open_product(node, i);
		size_t slot = slot_for(product, node->inputs[!i]);

		if (slot == 0)
			continue;
		product->inputs[slot] = node->inputs[!i];
		run->figures[slot == PRODUCT_BIAS ? BIASES : RESIDUALS]++;
		return node_absorb(run->graph, node, product, err);
	}
	return 0;
}

static bool read_bound(const struct tensor *bound, float *out)
{
	return tensor_is_scalar_constant(bound) && isfinite(*out = array_float(&bound->array, 0));
}

static int fuse_activation(struct pass_run *run, struct node *node, struct error *err)
{
	struct node *product = open_product(node, 0);
	bool clips = node_is_function(node, FN_CLIP);
	float low = 0, high = 0;

	if (!product || (clips && !(read_bound(node->inputs[1], &low) &&
				    read_bound(node->inputs[2], &high) && low <= high)))
		return 0;
	product->settings.activation = clips ? ACTIVATION_CLIP : ACTIVATION_RELU;
	product->settings.low = low;
	product->settings.high = high;
	run->figures[ACTIVATIONS]++;
	return node_absorb(run->graph, node, product, err);
}

static int fuse_epilogues(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		int status = 0;

		if (node_is_function(node, FN_ADD))
			status = fuse_sum(run, node, err);
		else if (node_is_function(node, FN_RELU) || node_is_function(node, FN_CLIP))
			status = fuse_activation(run, node, err);
		if (status < 0)
			return status;
	}
	return 0;
}

const struct pass epilogues_pass = {
	"epilogues", fuse_epilogues, false, { "biases", "residuals", "activations" }
};
