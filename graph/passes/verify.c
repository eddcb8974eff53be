/* What must hold of a graph after every pass. */
#include "graph/passes/passes.h"

static bool formula_is_sound(const struct node *node)
{
	const struct formula *formula = &node->settings.formula;
	struct extent extent = { 0 };

	for (size_t i = 0; i < formula->count; i++) {
		for (size_t j = 0; j < function_arity(formula->terms[i].function); j++) {
			size_t operand = formula->terms[i].operands[j];

			if (operand >= (operand < MAX_FORMULA_INPUTS ? node->input_count
								     : MAX_FORMULA_INPUTS + i))
				return false;
		}
	}
	for (size_t i = 0; i < node->input_count; i++)
		if (!extent_broadcast(&extent, &node->inputs[i]->array.extent))
			return false;
	return formula->count > 0 &&
	       formula->terms[formula->count - 1].type == node->outputs[0]->array.type &&
	       extent_equal(&extent, &node->outputs[0]->array.extent);
}

static bool pieces_cover_result(const struct node *node)
{
	const struct extent *whole = &node->outputs[0]->array.extent;
	size_t axis = node->settings.axis;
	int64_t covered = 0;

	for (size_t i = 0; i < node->input_count; i++) {
		struct extent piece = node->inputs[i]->array.extent;

		covered += piece.dims[axis];
		piece.dims[axis] = whole->dims[axis];
		if (!extent_equal(&piece, whole))
			return false;
	}
	return covered == whole->dims[axis];
}

static bool epilogue_is_sound(const struct node *node)
{
	const struct tensor *bias = node->inputs[PRODUCT_BIAS],
			    *residual = node->inputs[PRODUCT_RESIDUAL];
	const struct extent *extent = &node->outputs[0]->array.extent;

	return (!bias || tensor_elements(bias) ==
				 extent->dims[node->op == &conv_op ? 1 : extent->rank - 1]) &&
	       (!residual || extent_equal(&residual->array.extent, extent)) &&
	       (node_is_heavy(node) || (!residual && node->settings.activation == ACTIVATION_NONE));
}

static bool shapes_agree(const struct node *node)
{
	const struct tensor *result = node->outputs[0];

	if (node->op == &map_op)
		return formula_is_sound(node);
	if (result->array.type != node->inputs[0]->array.type)
		return false;
	if (node->op == &concat_op)
		return pieces_cover_result(node);
	if (node->op == &conv_op || node->op == &matmul_op)
		return node->input_count == PRODUCT_INPUTS && epilogue_is_sound(node);
	if (node->op == &reshape_op)
		return tensor_elements(result) == tensor_elements(node->inputs[0]);
	if (node->op == &copy_op || node->op == &softmax_op || node->op == &layer_norm_op ||
	    node->op == &lrn_op)
		return extent_equal(&result->array.extent, &node->inputs[0]->array.extent);
	return true;
}

static int check_ready(const struct tensor *tensor, const bool *is_made, struct error *err)
{
	if (!tensor->has_extent)
		return fail(err, ERR_FAILED, "'%s' has no shape", tensor->name);
	if (tensor->role == COMPUTED && !is_made[tensor->id])
		return fail(err, ERR_FAILED, "'%s' is read before it is made", tensor->name);
	if (tensor->role == CONSTANT && !tensor->array.data)
		return fail(err, ERR_FAILED, "the constant '%s' has no value", tensor->name);
	return 0;
}

static int check_node(const struct node *node, bool *is_made, struct error *err)
{
	if (!node->op || !node_input(node, 0) || !node->outputs[0])
		return fail(err, ERR_FAILED, "it is unfinished");
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && check_ready(node->inputs[i], is_made, err) < 0)
			return failure(err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++) {
		const struct tensor *output = node->outputs[i];

		if (!output)
			continue;
		if (is_made[output->id] || output->producer != node || output->role != COMPUTED)
			return fail(err, ERR_FAILED, "'%s' has another source too", output->name);
		is_made[output->id] = true;
		if (check_ready(output, is_made, err) < 0)
			return failure(err);
	}
	return shapes_agree(node) ? 0 : fail(err, ERR_FAILED, "its inputs do not fit its result");
}

int graph_verify(const struct graph *graph, struct error *err)
{
	autofree bool *is_made = calloc(graph->tensor_count + 1, sizeof(*is_made));

	if (!is_made)
		return fail_memory(err);
	FOR_EACH_NODE(node, graph)
		if (check_node(node, is_made, err) < 0)
			return fail_in_node(err, node);
	for (size_t i = 0; i < graph->output_count; i++)
		if (check_ready(graph->outputs[i].tensor, is_made, err) < 0)
			return failure(err);
	return 0;
}
