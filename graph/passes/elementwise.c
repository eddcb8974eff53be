/* A formula takes in those whose results only it reads, so that these never reach memory. */
#include "graph/passes/passes.h"

struct fusion {
	struct formula formula;
	struct tensor *inputs[2 * MAX_FORMULA_INPUTS];
	size_t input_count;
};

static size_t uses_by(const struct node *node, const struct tensor *tensor)
{
	size_t uses = 0;

	for (size_t i = 0; i < node->input_count; i++)
		uses += node->inputs[i] == tensor;
	return uses;
}

/* One that is broadcast would be worked out many times over. */
static bool can_take_in(const struct node *node, const struct tensor *input)
{
	const struct node *producer = input->producer;

	return producer && producer->op == &map_op && input->uses == uses_by(node, input) &&
	       tensor_elements(input) == tensor_elements(node->outputs[0]) &&
	       producer->settings.formula.count + node->settings.formula.count <= MAX_TERMS;
}

static size_t number_input(struct fusion *fusion, struct tensor *input)
{
	size_t number = 0;

	while (number < fusion->input_count && fusion->inputs[number] != input)
		number++;
	fusion->inputs[number] = input;
	fusion->input_count = MAX(fusion->input_count, number + 1);
	return number;
}

/* Where the node reads @inner, it gets the value of the terms that are there so far. */
static void append_terms(struct fusion *fusion, const struct node *node, const struct tensor *inner)
{
	size_t first = fusion->formula.count;

	for (size_t i = 0; i < node->settings.formula.count; i++) {
		struct term term = node->settings.formula.terms[i];

		for (size_t j = 0; j < function_arity(term.function); j++) {
			size_t old = term.operands[j];

			term.operands[j] =
				(uint8_t)(old >= MAX_FORMULA_INPUTS ? old + first
					  : node->inputs[old] == inner
						  ? MAX_FORMULA_INPUTS + first - 1
						  : number_input(fusion, node->inputs[old]));
		}
		fusion->formula.terms[fusion->formula.count++] = term;
	}
}

/* 1 if it did, and 0 if it cannot. */
static int take_in(struct graph *graph, struct node *node, struct tensor *inner, struct error *err)
{
	struct fusion fusion = { 0 };

	if (!can_take_in(node, inner))
		return 0;
	append_terms(&fusion, inner->producer, NULL);
	append_terms(&fusion, node, inner);
	if (fusion.input_count > MAX_FORMULA_INPUTS)
		return 0;
	for (size_t i = 0; i < fusion.input_count; i++)
		fusion.inputs[i]->uses -= uses_by(node, fusion.inputs[i]) +
					  uses_by(inner->producer, fusion.inputs[i]) - 1;
	if (node_absorb(graph, node, inner->producer, err) < 0 ||
	    node_set_inputs(graph, node, fusion.inputs, fusion.input_count, err) < 0)
		return failure(err);
	node->settings.formula = fusion.formula;
	return 1;
}

static int fuse_elementwise(struct pass_run *run, struct error *err)
{
	FOR_EACH_NODE(node, run->graph) {
		for (size_t i = 0; node->op == &map_op && i < node->input_count;) {
			struct tensor *inner = node->inputs[i];
			int status = take_in(run->graph, node, inner, err);

			if (status < 0)
				return status;
			run->figures[0] += status * (int64_t)tensor_bytes(inner);
			i = status ? 0 : i + 1;
		}
	}
	return 0;
}

const struct pass elementwise_pass = {
	"elementwise", fuse_elementwise, false, { "bytes_not_written" }
};
