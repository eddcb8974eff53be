#include "graph/onnx/lower/operators.h"

/* A row for each file of operators. The file NAME.c defines NAME_operators[], ended by { 0 }. */
/* clang-format off */
#define OPERATOR_FILES(row) \
	row(elementwise) \
	row(moving) \
	row(products) \
	row(reductions) \
	row(reshaping) \
	row(windows)
/* clang-format on */

#define DECLARE(name) extern const struct onnx_operator name##_operators[];
#define LIST(name) name##_operators,

OPERATOR_FILES(DECLARE)

const struct onnx_operator *operator_find(const char *name)
{
	static const struct onnx_operator *const files[] = { OPERATOR_FILES(LIST) };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		for (const struct onnx_operator *known = files[i]; known->name; known++)
			if (streq(known->name, name))
				return known;
	return NULL;
}

bool operator_takes_attribute(const struct onnx_operator *known, const char *name)
{
	for (const char *at = known->attributes; (at = strchr(at, ' '));) {
		const char *rest = after_prefix(++at, name);

		if (rest && (!*rest || *rest == ' '))
			return true;
	}
	/* A hint of opset 1, which never changed a result. */
	return streq(name, "consumed_inputs");
}

static int check_counts(const struct onnx_operator *known, const struct node *node,
			struct error *err)
{
	size_t needed = known->max_inputs == MANY ? MAX(node->input_count, 1) : known->min_inputs;

	if (node->input_count > known->max_inputs)
		return fail_input(err, "it has %zu inputs, and takes at most %zu",
				  node->input_count, known->max_inputs);
	for (size_t i = 0; i < needed; i++)
		if (!node_input(node, i))
			return fail_input(err, "its input %zu is missing", i);
	if (!node->outputs[0])
		return fail_input(err, "it has no output");
	for (size_t i = known->max_outputs; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			return fail_input(err, "it has too many outputs");
	return 0;
}

int operator_lower(struct graph *graph, struct node *node, struct error *err)
{
	static const char *const kinds[] = { "an integer", "a list of integers", "a float",
					     "a string", "a tensor" };
	struct lowering lowering = { graph, node, .known = operator_find(node->type) };
	int status;

	if (check_counts(lowering.known, node, err) < 0)
		return failure(err);
	lowering.x = &node->inputs[0]->array;
	status = lowering.known->lower(&lowering, err);
	if (lowering.mistyped)
		return fail_input(err, "its attribute %s must be %s", lowering.mistyped,
				  kinds[lowering.wanted_kind]);
	return status;
}
