/*
 * The built-in tasks can add a bias, then a residual, and then apply an activation, while a result
 * is still at hand. Those for bytes can also quantise it, and their input. The fused node stands
 * where the later one did, where all its inputs are ready.
 */
#include <math.h>

#include "graph/ops/copy.h"
#include "graph/ops/product.h"
#include "graph/passes/pass.h"
#include "graph/passes/patterns.h"

/* With fewer channels, quantising pixel by pixel would leave most lanes idle. */
#define LEAST_QUANTISED_CHANNELS 16

enum figure {
	BIASES,
	RESIDUALS,
	ACTIVATIONS,
};

/* The product that gives @tensor, if nothing else needs that. */
static struct node *product_of(const struct tensor *tensor)
{
	struct node *producer = tensor ? tensor->producer : NULL;

	return producer && tensor->uses == 1 && tensor->array.type == FLOAT32 &&
			       producer->op->epilogue && node_task(producer)
		       ? producer
		       : NULL;
}

/* The same, if its task can do more. */
static struct node *open_product(const struct tensor *tensor)
{
	struct node *product = product_of(tensor);

	return product && product->op->epilogue(product).activation->kind == ACTIVATION_NONE
		       ? product
		       : NULL;
}

static bool is_bias(const struct tensor *addend, struct extent result, size_t axis)
{
	for (size_t i = 0; i < result.rank; i++)
		result.dims[i] = i == axis ? result.dims[i] : 1;
	return extent_broadcasts_to(&addend->array.extent, &result) &&
	       tensor_elements(addend) == result.dims[axis];
}

static bool take_addend(struct pass_run *run, const struct node *product, struct tensor *addend)
{
	const struct epilogue epilogue = product->op->epilogue(product);
	const struct extent *result = &product->outputs[0]->array.extent;
	bool as_bias = !*epilogue.bias && is_bias(addend, *result, epilogue.bias_axis);

	if (*epilogue.residual || !(as_bias || extent_equal(&addend->array.extent, result)))
		return false;
	*(as_bias ? epilogue.bias : epilogue.residual) = addend;
	run->figures[as_bias ? BIASES : RESIDUALS]++;
	return true;
}

static bool take_gate(struct pass_run *run, const struct node *product, struct tensor *gate)
{
	const struct epilogue epilogue = product->op->epilogue(product);

	if (!run->options->is_host || *epilogue.residual || !same_extent(gate, product->outputs[0]))
		return false;
	*epilogue.residual = gate;
	epilogue.activation->kind = ACTIVATION_GATE;
	run->figures[ACTIVATIONS]++;
	return true;
}

static bool take_activation(struct pass_run *run, const struct node *product,
			    const struct node *node)
{
	const struct activation found =
		activation_of(node_function(node), number_in(node_input(node, 1)),
			      number_in(node_input(node, 2)));

	if (found.kind == ACTIVATION_NONE ||
	    (found.kind > ACTIVATION_CLIP && !run->options->is_host) ||
	    (found.kind >= ACTIVATION_HARD_SIGMOID && found.kind <= ACTIVATION_HARD_SWISH &&
	     node->outputs[0]->sensitivity != SMOOTH && !product_is_quantised(product)))
		return false;
	*product->op->epilogue(product).activation = found;
	run->figures[ACTIVATIONS]++;
	return true;
}

static bool takes_bytes(const struct node *node)
{
	return node && product_is_quantised(node) && node->inputs[PRODUCT_X_ZERO];
}

static bool quantises_plainly(const struct node *node)
{
	return node_function(node) == &fn_quantize && node->outputs[0]->array.type == UINT8 &&
	       tensor_elements(node->inputs[1]) == 1 && tensor_elements(node->inputs[2]) == 1 &&
	       same_extent(node->inputs[0], node->outputs[0]);
}

/* The task multiplies by the scale's inverse, which must therefore be a number too. */
static bool take_quantiser(struct node *product, const struct node *node)
{
	if (!takes_bytes(product) || !quantises_plainly(node) ||
	    !isnormal((float)number_in(node->inputs[2])))
		return false;
	product->inputs[PRODUCT_Y_ZERO] = node->inputs[1];
	product->inputs[PRODUCT_Y_SCALE] = node->inputs[2];
	return true;
}

static void quantise_input(struct graph *graph, struct node *product)
{
	const struct tensor *x = product->inputs[PRODUCT_DATA],
			    *zero = product->inputs[PRODUCT_X_ZERO];
	struct node *quantize = x->producer;

	if (x->uses != 1 || !quantises_plainly(quantize) ||
	    x->array.extent.dims[product->op->epilogue(product).bias_axis] <
		    LEAST_QUANTISED_CHANNELS ||
	    (zero != quantize->inputs[1] && number_in(zero) != number_in(quantize->inputs[1])))
		return;
	product->inputs[PRODUCT_DATA] = quantize->inputs[0];
	product->inputs[PRODUCT_X_SCALE] = quantize->inputs[2];
	node_remove(graph, quantize);
}

/* Has the product that gives @node's input @at do the node's work too. False if there is none. */
static bool fuse_at(struct pass_run *run, struct node *node, size_t at)
{
	const struct function *function = node_function(node);
	struct node *product = function == &fn_quantize ? product_of(node->inputs[at])
							: open_product(node->inputs[at]);

	if (!product || !same_extent(node->inputs[at], node->outputs[0]))
		return false;
	if (!(function == &fn_add   ? take_addend(run, product, node->inputs[!at])
	      : function == &fn_mul ? take_gate(run, product, node->inputs[!at])
				    : at == 0 && (take_quantiser(product, node) ||
						  take_activation(run, product, node))))
		return false;
	node_absorb(run->graph, node, product);
	return true;
}

/* Exporters reshape a product's result before they go on with it. This tries the other order. */
static bool fuse_behind_reshape(struct pass_run *run, struct node *node, size_t at)
{
	struct tensor *inputs[MAX_ARITY], *result = source_of(node->inputs[at], &reshape_op),
					  *moved;
	struct graph *graph = run->graph;

	if (!product_of(result) || node->inputs[at]->uses != 1 ||
	    !same_extent(node->inputs[at], node->outputs[0]))
		return false;
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i]->array.extent.rank > 0 &&
		    !same_extent(node->inputs[i], node->outputs[0]))
			return false;
	for (size_t i = 0; i < node->input_count; i++)
		inputs[i] =
			i == at ? result
			: node->inputs[i]->array.extent.rank == 0
				? node->inputs[i]
				: reshape_add(graph, node, node->inputs[i], &result->array.extent);
	moved = map_add(graph, node, node_function(node), node->outputs[0]->array.type, inputs);
	moved->producer->type = node->type;
	moved->sensitivity = node->outputs[0]->sensitivity;
	moved->uses = 1;
	if (!fuse_at(run, moved->producer, at))
		return false;
	node_remove(graph, node->inputs[at]->producer);
	node_become_reshape(graph, node, moved);
	return true;
}

static int fuse_epilogues(struct pass_run *run, struct error *err)
{
	size_t tensor_count = run->graph->tensor_count;

	(void)err;
	FOR_EACH_NODE(node, run->graph) {
		if (takes_bytes(node))
			quantise_input(run->graph, node);
		for (size_t at = 0; node_function(node) && at < MIN(node->input_count, 2); at++)
			if (!fuse_at(run, node, at))
				fuse_behind_reshape(run, node, at);
	}
	if (run->graph->tensor_count > tensor_count)
		graph_remove_dead_nodes(run->graph);
	return 0;
}

const struct pass epilogues_pass = {
	.name = "epilogues",
	.run = fuse_epilogues,
	.figures = { "biases", "residuals", "activations" },
};
