#include "graph/onnx/lower/operators.h"

#include "graph/onnx/lower/build.h"

enum halves {
	AS_THEY_ARE,
	IN_FLOAT32,
};

/*
 * A row for each file of operators, with how they take 16-bit floats. The file NAME.c defines
 * NAME_operators[], ended by { 0 }.
 */
/* clang-format off */
#define OPERATOR_FILES(row) \
	row(attention, IN_FLOAT32) \
	row(blocks, AS_THEY_ARE) \
	row(casts, AS_THEY_ARE) \
	row(control, AS_THEY_ARE) \
	row(einsum, IN_FLOAT32) \
	row(elementwise, IN_FLOAT32) \
	row(gathers, AS_THEY_ARE) \
	row(losses, IN_FLOAT32) \
	row(moving, AS_THEY_ARE) \
	row(normalising, IN_FLOAT32) \
	row(products, IN_FLOAT32) \
	row(quantised, IN_FLOAT32) \
	row(recurrences, IN_FLOAT32) \
	row(reductions, IN_FLOAT32) \
	row(reshaping, AS_THEY_ARE) \
	row(resizing, IN_FLOAT32) \
	row(scatters, IN_FLOAT32) \
	row(signals, IN_FLOAT32) \
	row(spreading, IN_FLOAT32) \
	row(windows, IN_FLOAT32)
/* clang-format on */

#define DECLARE(name, halves) extern const struct onnx_operator name##_operators[];
#define LIST(name, halves) { name##_operators, halves },

OPERATOR_FILES(DECLARE)

static const struct operator_file {
	const struct onnx_operator *rows;
	enum halves halves;
} files[] = { OPERATOR_FILES(LIST) };

static const struct onnx_operator *find(const char *name, enum halves *halves)
{
	for (const struct operator_file *file = files; file < files + ARRAY_SIZE(files); file++) {
		*halves = file->halves;
		for (const struct onnx_operator *known = file->rows; known->name; known++)
			if (streq(known->name, name))
				return known;
	}
	return NULL;
}

const struct onnx_operator *operator_find(const char *name)
{
	return find(name, &(enum halves){ 0 });
}

bool operator_takes_attribute(const struct onnx_operator *known, const char *name)
{
	if (!known->attributes)
		return true;
	for (const char *at = known->attributes; (at = strchr(at, ' '));) {
		const char *rest = after_prefix(++at, name);

		if (rest && (!*rest || *rest == ' ' || *rest == '='))
			return true;
	}
	/* A hint of opset 1, which never changed a result. */
	return streq(name, "consumed_inputs");
}

/* An If needs only the branch that it takes, and looks at that itself. */
bool operator_is_ready(const struct node *node)
{
	size_t count = streq(node->type, "If") ? MIN(node->input_count, 1) : node->input_count;

	for (size_t i = 0; i < count; i++)
		if (node->inputs[i] && !node->inputs[i]->has_extent && !node->inputs[i]->sequence)
			return false;
	return true;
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
	/* ONNX's operators for sequences all have that word in their names. */
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && node->inputs[i]->sequence &&
		    (i > 0 || !strstr(known->name, "Sequence") ||
		     streq(known->name, "ReverseSequence")))
			return fail_unsupported(err, "it takes the sequence '%s'",
						node->inputs[i]->name);
	if (!node->outputs[0])
		return fail_input(err, "it has no output");
	if (node->named_output_count > known->max_outputs)
		return fail_input(err, "it has too many outputs");
	return 0;
}

static const struct dtype *first_real_type(const struct node *node)
{
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && is_real(node->inputs[i]->array.type))
			return node->inputs[i]->array.type;
	return FLOAT32;
}

static bool takes_halves(const struct node *node)
{
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && is_half(node->inputs[i]->array.type))
			return true;
	return false;
}

/* A twin of the node does its work in float32, between conversions. */
static int lower_in_float32(struct lowering *l, struct error *err)
{
	const struct node *node = l->node;
	const struct dtype *type = first_real_type(node);
	size_t count = node->named_output_count;
	struct tensor **results = graph_alloc(l->graph, count, sizeof(void *));
	struct node *twin;

	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && is_half(node->inputs[i]->array.type))
			node->inputs[i] = converted(l, node->inputs[i], FLOAT32);
	for (size_t i = 0; i < count; i++)
		if (wants_output(l, i))
			results[i] = tensor_new(
				l->graph,
				name_derive(l->graph, node->named_outputs[i]->name, "wide"));
	twin = node_new(l->graph, l->node, node->name, node->type);
	twin->attributes = node->attributes;
	twin->attribute_count = node->attribute_count;
	node_set_inputs(l->graph, twin, node->inputs, node->input_count);
	node_name_outputs(l->graph, twin, results, count);
	if (!l->has_failed && lower_node(l->graph, twin, l->known, l->known->lower, err) < 0)
		return failure(err);
	for (size_t i = 0; i < count; i++)
		if (results[i] && results[i]->array.type == FLOAT32 && !results[i]->stays_wide)
			results[i] = converted(l, results[i], is_half(type) ? type : FLOAT32);
	return become_all(l, results, count, err);
}

/* Also drops the nodes that were added before it. */
static void restore(struct graph *graph, struct node *node, const struct node *saved)
{
	*node = *saved;
	*(node->previous ? &node->previous->next : &graph->first) = node;
	*(node->next ? &node->next->previous : &graph->last) = node;
	for (size_t i = 0; i < node->named_output_count; i++) {
		struct tensor *output = node->named_outputs[i];

		if (!output)
			continue;
		output->role = COMPUTED;
		output->producer = node;
		output->has_extent = false;
		output->array = (struct array){ 0 };
		output->sequence = NULL;
	}
}

int operator_lower(struct graph *graph, struct node *node, const struct onnx_operator *known,
		   struct error *err)
{
	const struct node saved = *node;
	enum halves halves;
	bool widens;

	if (check_counts(known, node, err) < 0)
		return failure(err);
	widens = find(known->name, &halves) == known && halves == IN_FLOAT32 && takes_halves(node);
	node_set_inputs(graph, node, saved.inputs, saved.input_count);
	if (lower_node(graph, node, known, widens ? lower_in_float32 : known->lower, err) == 0)
		return 0;
	restore(graph, node, &saved);
	return failure(err);
}
