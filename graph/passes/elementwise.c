/* A formula takes in those whose results only it reads, so that these never reach memory. */
#include "graph/ops/map.h"
#include "graph/passes/pass.h"

struct fusion {
	struct formula formula;
	struct tensor *inputs[2 * MAX_FORMULA_INPUTS];
	size_t input_count;
};

static struct formula *formula_of(const struct node *node)
{
	return node->params;
}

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
	       formula_of(producer)->count + formula_of(node)->count <= MAX_TERMS;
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

	for (size_t i = 0; i < formula_of(node)->count; i++) {
		struct term term = formula_of(node)->terms[i];

		for (size_t j = 0; j < term.function->arity; j++) {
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

/* False if it cannot. */
static bool take_in(struct graph *graph, struct node *node, struct tensor *inner)
{
	struct fusion fusion = { 0 };

	if (!can_take_in(node, inner))
		return false;
	append_terms(&fusion, inner->producer, NULL);
	append_terms(&fusion, node, inner);
	if (fusion.input_count > MAX_FORMULA_INPUTS)
		return false;
	for (size_t i = 0; i < fusion.input_count; i++)
		fusion.inputs[i]->uses -= uses_by(node, fusion.inputs[i]) +
					  uses_by(inner->producer, fusion.inputs[i]) - 1;
	node_absorb(graph, node, inner->producer);
	node_set_inputs(graph, node, fusion.inputs, fusion.input_count);
	*formula_of(node) = fusion.formula;
	return true;
}

static int fuse_elementwise(struct pass_run *run, struct error *err)
{
	(void)err;
	FOR_EACH_NODE(node, run->graph) {
		for (size_t i = 0; node->op == &map_op && i < node->input_count;) {
			struct tensor *inner = node->inputs[i];
			bool is_fused = take_in(run->graph, node, inner);

			run->figures[0] += is_fused ? (int64_t)tensor_bytes(inner) : 0;
			i = is_fused ? 0 : i + 1;
		}
	}
	return 0;
}

const struct pass elementwise_pass = {
	.name = "elementwise",
	.run = fuse_elementwise,
	.figures = { "bytes_not_written" },
};
