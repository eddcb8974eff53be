#include "graph/onnx/support.h"

#include "graph/onnx/lower/library.h"
#include "graph/onnx/lower/operators.h"
#include "graph/ops/window.h"

static void survey_attribute(struct graph *graph, struct node *node,
			     const struct onnx_operator *known,
			     const struct node_attribute *attribute)
{
	static const char *const naming_types[] = { "to", "dtype", "output_dtype",
						    "output_datatype" };
	int64_t number =
		attribute->kind == ATTRIBUTE_INTEGER ? array_integer(&attribute->array, 0) : 0;
	const char *name = attribute->name;

	if (after_prefix(name, "value_string"))
		lack_add(graph, &node->lacks, node->name, LACK_TYPE, "string", "the type string");
	else if (!operator_takes_attribute(known, name))
		lack_add(graph, &node->lacks, node->name, LACK_ATTRIBUTE, name, "%s's attribute %s",
			 known->name, name);
	else if (number && name_index(naming_types, ARRAY_SIZE(naming_types), name) >= 0)
		lack_of_type(graph, &node->lacks, node->name, number);
	else if (number && streq(name, "training_mode"))
		lack_add(graph, &node->lacks, node->name, LACK_ATTRIBUTE, name,
			 "%s in training mode", known->name);
	else if (streq(name, "kernel_shape") && attribute->array.extent.dims[0] > SPATIAL_AXES)
		lack_add(graph, &node->lacks, node->name, LACK_ATTRIBUTE, name,
			 "%s over more than %d axes", known->name, SPATIAL_AXES);
}

/* Notes what the node lacks whatever its inputs are. Returns its operator, if we have that. */
static const struct onnx_operator *survey(struct graph *graph, struct node *node)
{
	static const char *const shaped_by_data[] = { "Compress", "NonMaxSuppression", "NonZero",
						      "Unique" };
	const struct onnx_operator *known = library_find(graph, node->domain, node->type);
	const char *type = node->type;

	if (known)
		return known;
	known = *node->domain ? NULL : operator_find(type);
	if (*node->domain)
		lack_add(graph, &node->lacks, node->name, LACK_OPERATOR, type,
			 "the operator %s of the domain %s", type, node->domain);
	else if (name_index(shaped_by_data, ARRAY_SIZE(shaped_by_data), type) >= 0 &&
		 !(known && operator_is_ready(node)))
		lack_add(graph, &node->lacks, node->name, known ? LACK_USE : LACK_OPERATOR, type,
			 "the operator %s, as " SHAPED_BY_DATA, type);
	else if (!known)
		lack_add(graph, &node->lacks, node->name, LACK_OPERATOR, type, "the operator %s",
			 type);
	for (size_t i = 0; known && i < node->attribute_count; i++)
		survey_attribute(graph, node, known, &node->attributes[i]);
	if (known && streq(type, "BatchNormalization") && node->named_output_count > 1 &&
	    !node->lacks)
		lack_add(graph, &node->lacks, node->name, LACK_ATTRIBUTE, "training_mode",
			 "%s in training mode", type);
	return known;
}

int node_lower(struct graph *graph, struct node *node, struct error *err)
{
	const struct onnx_operator *known = node->op ? NULL : survey(graph, node);

	if (!known || node->lacks || !operator_is_ready(node) ||
	    operator_lower(graph, node, known, err) == 0)
		return 0;
	if (err->kind == ERR_NOT_FOUND)
		lack_add(graph, &node->lacks, node->name, LACK_USE, node->type,
			 "the operator %s, as %s", node->type, err->message);
	else if (err->kind == ERR_INPUT)
		lack_add(graph, &node->lacks, node->name, NODE_FAULT, node->type, "%s",
			 err->message);
	return node->lacks ? 0 : fail_in_node(err, node);
}

/* The size that an input has for a symbol, or -1. */
static int64_t size_of_symbol(const struct graph *graph, const char *symbol)
{
	for (const struct graph_input *input = graph->inputs;
	     symbol && input < graph->inputs + graph->input_count; input++)
		for (size_t axis = 0; axis < input->tensor->array.extent.rank; axis++)
			if (input->symbols[axis] && streq(input->symbols[axis], symbol))
				return input->tensor->array.extent.dims[axis];
	return -1;
}

static void take_declared_shape(const struct graph *graph, struct tensor *tensor)
{
	const struct graph_input *value = tensor ? tensor->declared : NULL;
	struct error ignored;
	struct extent extent;

	if (!value || !value->type || !value->has_rank)
		return;
	extent = value->declared;
	for (size_t axis = 0; axis < extent.rank; axis++)
		if (extent.dims[axis] < 0)
			extent.dims[axis] = size_of_symbol(graph, value->symbols[axis]);
	tensor->array = (struct array){ value->type, extent, NULL };
	tensor->has_extent = extent_check(&extent, &ignored) == 0;
}

static bool is_needed(const struct node *node)
{
	struct tensor *const *outputs = node->op ? node->outputs : node->named_outputs;

	for (size_t i = 0; i < (node->op ? MAX_OUTPUTS : node->named_output_count); i++)
		if (outputs[i] && outputs[i]->uses > 0)
			return true;
	return false;
}

static void remove_unneeded(struct graph *graph)
{
	graph_count_uses(graph);
	FOR_EACH_NODE_BACKWARDS(node, graph) {
		if (is_needed(node))
			continue;
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i])
				node->inputs[i]->uses--;
		node_remove(graph, node);
	}
}

static int refuse(const struct graph *graph, struct error *err)
{
	autotext list = { 0 };

	text_add_lacks(&list, graph->missing);
	return fail_input(err, "it needs what is not supported:%s", text_string(&list));
}

static bool is_made_by_us(const struct tensor *tensor)
{
	return tensor && tensor->producer && tensor->producer->op;
}

/* What the nodes that go read becomes the outputs, and what they give the inputs. */
static void cut_gaps(struct graph *graph)
{
	struct graph_input *inputs = graph_alloc(graph, graph->tensor_count, sizeof(*inputs));
	struct graph_output *outputs = graph_alloc(graph, graph->tensor_count, sizeof(*outputs));

	FOR_EACH_NODE(node, graph) {
		for (size_t i = 0; !node->op && i < node->named_output_count; i++) {
			if (node->named_outputs[i] && node->named_outputs[i]->has_extent) {
				node->named_outputs[i]->role = INPUT;
				node->named_outputs[i]->producer = NULL;
			}
		}
		if (!node->op) {
			node_remove(graph, node);
			graph->nodes_left_out++;
		}
	}
	graph->inputs = inputs;
	graph->outputs = outputs;
	graph->input_count = graph->output_count = 0;
	FOR_EACH_NODE(node, graph)
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i])
				node->inputs[i]->uses--;
	for (struct tensor *tensor = graph->newest_tensor; tensor; tensor = tensor->older) {
		if (tensor->role == INPUT)
			inputs[graph->input_count++].tensor = tensor;
		else if (tensor->uses > 0 && is_made_by_us(tensor))
			outputs[graph->output_count++] =
				(struct graph_output){ tensor->name, tensor };
	}
}

static bool has_unlowered(const struct graph *graph)
{
	FOR_EACH_NODE(node, graph)
		if (!node->op)
			return true;
	return false;
}

static enum origin origin_of(const struct node *node)
{
	enum origin origin = FROM_CONSTANTS;

	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			origin = MAX(origin, node->inputs[i]->role == INPUT
						     ? FROM_INPUTS
						     : node->inputs[i]->origin);
	return streq(node->type, "Shape") || streq(node->type, "Size") ? MIN(origin, FROM_SIZES)
								       : origin;
}

/* Lowering turns sizes into constants, so only now can one tell what came from them. */
static int lower_with_origin(struct graph *graph, struct node *node, struct error *err)
{
	const struct tensor *newest = graph->newest_tensor;
	enum origin origin = origin_of(node);

	for (size_t i = 0; i < node->named_output_count; i++)
		if (node->named_outputs[i])
			node->named_outputs[i]->origin = origin;
	if (node_lower(graph, node, err) < 0)
		return failure(err);
	for (struct tensor *made = graph->newest_tensor; origin == FROM_SIZES && made != newest;
	     made = made->older)
		made->origin = origin;
	return 0;
}

int graph_lower(struct graph *graph, bool allows_gaps, struct error *err)
{
	/* Lowering a node may put others after it. */
	for (struct node *node = graph->first; node; node = node->next) {
		bool is_gap;

		if ((graph->has_open_sizes ? lower_with_origin : node_lower)(graph, node, err) < 0)
			return failure(err);
		is_gap = !node->op && (node->lacks || !operator_is_ready(node));
		for (size_t i = 0; allows_gaps && is_gap && i < node->named_output_count; i++)
			take_declared_shape(graph, node->named_outputs[i]);
	}
	if (graph->has_subgraphs || has_unlowered(graph))
		remove_unneeded(graph);
	for (size_t i = 0; !graph->lacks && i < graph->output_count; i++)
		if (graph->outputs[i].tensor->sequence)
			lack_of_containers(graph, &graph->lacks, graph->outputs[i].name);
	lacks_gather(graph);
	if (graph->missing && !allows_gaps)
		return refuse(graph, err);
	if (graph->missing) {
		graph_count_uses(graph);
		cut_gaps(graph);
	}
	FOR_EACH_NODE(node, graph)
		if (!node->op)
			return fail_input(err, "node '%s' (%s): %s", node->name, node->type,
					  node->lacks ? node->lacks->what
						      : "an input has no shape");
	return 0;
}

int graph_check_support(struct graph *graph, struct error *err)
{
	bool is_hopeless = graph->lacks != NULL;

	remove_unneeded(graph);
	FOR_EACH_NODE(node, graph) {
		survey(graph, node);
		is_hopeless |=
			!node->is_in_subgraph && node->lacks && node->lacks->kind != LACK_USE;
	}
	if (!is_hopeless)
		return 0;
	lacks_gather(graph);
	return refuse(graph, err);
}
