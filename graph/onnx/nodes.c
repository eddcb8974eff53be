#include "graph/onnx/nodes.h"

#include "base/memory.h"

/* A few bytes of functions that call each other can stand for any number of nodes. */
#define MAX_DEPTH 64
#define MAX_INLINED_BYTES ((size_t)512 << 20)
#define BYTES_PER_NODE 2048
#define MAX_PREFIX 200

struct inlining {
	const Onnx__NodeProto *node;
	const Onnx__FunctionProto *function;
	const struct inlining *caller;
};

static char *function_key(const char *domain, const char *name, const char *overload)
{
	return format_string("%s\n%s\n%s", canonical_domain(domain), or_empty(name),
			     or_empty(overload));
}

void loader_add_function(struct loader *loader, const Onnx__FunctionProto *proto)
{
	autofree char *key = function_key(proto->domain, proto->name, proto->overload);

	((struct named_function *)name_add(&loader->functions, key))->proto = proto;
}

static const Onnx__FunctionProto *function_of(const struct loader *loader,
					      const Onnx__NodeProto *node)
{
	autofree char *key = function_key(node->domain, node->op_type, node->overload);
	const struct named_function *named =
		loader->functions.count > 0 ? name_find(&loader->functions, key) : NULL;

	return named ? named->proto : NULL;
}

static const char *name_of(const Onnx__NodeProto *proto)
{
	if (*or_empty(proto->name))
		return proto->name;
	return proto->n_output > 0 ? proto->output[0] : "";
}

static const Onnx__AttributeProto *attribute_named(Onnx__AttributeProto *const *list, size_t count,
						   const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (streq(or_empty(list[i]->name), name))
			return list[i];
	return NULL;
}

/* Within a function, an attribute may stand for one of the call's. NULL if that has no value. */
static const Onnx__AttributeProto *resolve(const Onnx__AttributeProto *attribute,
					   const struct inlining *call)
{
	const char *name = attribute ? or_empty(attribute->ref_attr_name) : "";
	const Onnx__AttributeProto *given;

	if (!*name || !call)
		return *name ? NULL : attribute;
	given = resolve(attribute_named(call->node->attribute, call->node->n_attribute, name),
			call->caller);
	return given ? given
		     : attribute_named(call->function->attribute_proto,
				       call->function->n_attribute_proto, name);
}

/* Counts @message against the limit, if it is loaded once for each call of a function. */
static int charge(const struct scope *scope, const void *message, struct error *err)
{
	if (scope->call)
		scope->loader->inlined_bytes +=
			BYTES_PER_NODE +
			sizeof(int64_t) * protobuf_c_message_get_packed_size(message);
	if (scope->loader->inlined_bytes > MAX_INLINED_BYTES ||
	    (scope->call && scope->loader->graph->tensor_count > MAX_TENSORS))
		return fail_input(err, "the model's functions are too large to inline");
	return 0;
}

static int enter(const struct scope *from, struct scope *inner, struct error *err)
{
	*inner = *from;
	inner->names = NAME_TABLE(struct named_tensor);
	if (++inner->depth > MAX_DEPTH)
		return fail_input(err, "functions and subgraphs nest over %d deep", MAX_DEPTH);
	return 0;
}

static int find_result(const struct scope *scope, const char *name, struct tensor **out,
		       struct error *err)
{
	const struct named_tensor *named = scope_find(scope, name);

	*out = named ? named->tensor : NULL;
	return *out ? 0 : fail_input(err, "nothing produces the output '%s'", or_empty(name));
}

/* Its results become further inputs of @node. Its own inputs never get a shape. */
static int load_subgraph(struct scope *scope, struct node *node, const Onnx__GraphProto *proto,
			 struct node_attribute *out, struct error *err)
{
	struct graph *graph = scope->loader->graph;
	struct tensor **inputs =
		graph_alloc(graph, node->input_count + proto->n_output, sizeof(void *));
	autoscope inner = { 0 };
	struct tensor *unknown;

	if (enter(scope, &inner, err) < 0)
		return failure(err);
	inner.outer = scope;
	inner.is_in_subgraph = graph->has_subgraphs = true;
	if (load_initializers(&inner, proto, err) < 0)
		return failure(err);
	for (size_t i = 0; i < proto->n_input; i++)
		if (!name_find(&inner.names, or_empty(proto->input[i]->name)) &&
		    scope_define(&inner, proto->input[i]->name, &unknown, err) < 0)
			return failure(err);
	if (load_nodes(&inner, proto->node, proto->n_node, err) < 0)
		return failure(err);
	*out = (struct node_attribute){ .kind = ATTRIBUTE_GRAPH,
					.count = proto->n_output,
					.first_input = node->input_count };
	node->inputs = memcpy(inputs, node->inputs, node->input_count * sizeof(void *));
	for (size_t i = 0; i < proto->n_output; i++)
		if (find_result(&inner, proto->output[i]->name, &inputs[node->input_count++], err) <
		    0)
			return failure(err);
	return 0;
}

static int load_attributes(struct scope *scope, struct node *node, const Onnx__NodeProto *proto,
			   struct error *err)
{
	struct graph *graph = scope->loader->graph;
	size_t subgraphs = 0;

	node->attributes = graph_alloc(graph, proto->n_attribute, sizeof(*node->attributes));
	scope->loader->inlined_bytes +=
		scope->call ? proto->n_attribute * sizeof(*node->attributes) : 0;
	for (size_t i = 0; i < proto->n_attribute; i++) {
		const Onnx__AttributeProto *value = resolve(proto->attribute[i], scope->call);
		struct node_attribute *out = &node->attributes[node->attribute_count];

		if (!value)
			continue;
		if (value->g && ++subgraphs > MAX_DEPTH)
			return fail_input(err, "it has over %d subgraphs", MAX_DEPTH);
		if ((value != proto->attribute[i] && charge(scope, value, err) < 0) ||
		    (value->g ? load_subgraph(scope, node, value->g, out, err)
			      : load_attribute(scope, node, value, out, err)) < 0)
			return failure(err);
		out->name = keep_string(graph, "", proto->attribute[i]->name);
		node->attribute_count++;
	}
	return 0;
}

/* An operation needs a first output, so that is there even if the model has no use for it. */
static int load_outputs(struct scope *scope, struct node *node, const Onnx__NodeProto *proto,
			struct error *err)
{
	autofree struct tensor **outputs = xcalloc(proto->n_output, sizeof(void *));
	struct graph *graph = scope->loader->graph;
	size_t count = 0;

	for (size_t i = 0; i < proto->n_output; i++) {
		if (*proto->output[i] &&
		    scope_define(scope, proto->output[i], &outputs[i], err) < 0)
			return failure(err);
		count = outputs[i] ? i + 1 : count;
	}
	if (count > 0 && !outputs[0])
		outputs[0] = tensor_new(graph, name_derive(graph, node->name, "unused"));
	node_name_outputs(graph, node, outputs, count);
	return 0;
}

static bool is_plain_constant(const struct node *node, const Onnx__NodeProto *proto)
{
	return streq(node->type, "Constant") && !*node->domain && proto->n_output == 1 &&
	       node->attribute_count == 1 && node->attributes->array.data &&
	       after_prefix(node->attributes->name, "value");
}

static struct tensor *input_of(const struct scope *scope, const Onnx__NodeProto *proto,
			       size_t index)
{
	const struct named_tensor *named =
		index < proto->n_input ? scope_find(scope, proto->input[index]) : NULL;

	return named ? named->tensor : NULL;
}

static int load_operator(struct scope *scope, const Onnx__NodeProto *proto, struct error *err)
{
	struct graph *graph = scope->loader->graph;
	struct node *node = scope_add_node(scope, name_of(proto), proto->op_type);

	/* It joins the list after the nodes of its subgraphs. */
	node_remove(graph, node);
	node->domain = keep_string(graph, "", canonical_domain(proto->domain));
	node->inputs = graph_alloc(graph, proto->n_input, sizeof(void *));
	for (; node->input_count < proto->n_input; node->input_count++)
		node->inputs[node->input_count] = input_of(scope, proto, node->input_count);
	if (load_attributes(scope, node, proto, err) < 0)
		return failure(err);
	if (is_plain_constant(node, proto))
		return scope_define_constant(scope, proto->output[0], &node->attributes->array,
					     err);
	node_insert(graph, node, NULL);
	return load_outputs(scope, node, proto, err);
}

/* So that the result has the name that the caller gives it. */
static int pass_out(struct scope *scope, const Onnx__NodeProto *call, const char *name,
		    struct tensor *result, struct error *err)
{
	struct node *copy = scope_add_node(scope, name_of(call), "Identity");
	struct tensor *output;

	if (scope_define(scope, name, &output, err) < 0)
		return failure(err);
	node_set_inputs(scope->loader->graph, copy, &result, 1);
	node_name_outputs(scope->loader->graph, copy, &output, 1);
	return 0;
}

static int inline_call(struct scope *scope, const Onnx__NodeProto *proto,
		       const Onnx__FunctionProto *function, struct error *err)
{
	autofree char *prefix =
		format_string("%.*s%.*s/", MAX_PREFIX, scope->prefix, MAX_PREFIX, name_of(proto));
	const struct inlining call = { proto, function, scope->call };
	autoscope inner = { 0 };
	struct tensor *result;

	if (proto->n_input > function->n_input || proto->n_output > function->n_output)
		return fail_input(err, "it has more inputs or outputs than its function");
	if (enter(scope, &inner, err) < 0)
		return failure(err);
	inner.outer = NULL;
	inner.call = &call;
	inner.prefix = keep_string(scope->loader->graph, "", prefix);
	scope->loader->inlined_bytes += 64 * function->n_input;
	for (size_t i = 0; i < function->n_input; i++)
		if (scope_bind(&inner, function->input[i], input_of(scope, proto, i), err) < 0)
			return failure(err);
	if (load_nodes(&inner, function->node, function->n_node, err) < 0)
		return failure(err);
	for (size_t i = 0; i < proto->n_output; i++)
		if (*proto->output[i] &&
		    (find_result(&inner, function->output[i], &result, err) < 0 ||
		     pass_out(scope, proto, proto->output[i], result, err) < 0))
			return failure(err);
	return 0;
}

static int load_node(struct scope *scope, const Onnx__NodeProto *proto, struct error *err)
{
	const Onnx__FunctionProto *function = function_of(scope->loader, proto);

	if (charge(scope, proto, err) == 0 && (function ? inline_call(scope, proto, function, err)
							: load_operator(scope, proto, err)) == 0)
		return 0;
	/* The places of all the calls on the way would push the cause out of the message. */
	if (scope->depth > 2)
		return failure(err);
	return fail_at(err, "node '%s' (%s)", name_of(proto), or_empty(proto->op_type));
}

static const char *missing_input(const struct scope *scope, const Onnx__NodeProto *proto)
{
	for (size_t i = 0; i < proto->n_input; i++)
		if (*proto->input[i] && !scope_find(scope, proto->input[i]))
			return proto->input[i];
	return NULL;
}

static int fail_stuck(const struct scope *scope, Onnx__NodeProto *const *waiting, size_t count,
		      struct error *err)
{
	autotable outputs = NAME_TABLE(struct digest);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < waiting[i]->n_output; j++)
			name_add(&outputs, waiting[i]->output[j]);
	for (size_t i = 0; i < count; i++)
		if (!name_find(&outputs, missing_input(scope, waiting[i])))
			return fail_input(err, "node '%s' (%s) reads '%s', which nothing produces",
					  name_of(waiting[i]), or_empty(waiting[i]->op_type),
					  missing_input(scope, waiting[i]));
	return fail_input(err, "node '%s' (%s) depends on a cycle", name_of(waiting[0]),
			  or_empty(waiting[0]->op_type));
}

/* Nodes should come in order, but edited models' often do not, so those wait for a later round. */
int load_nodes(struct scope *scope, Onnx__NodeProto *const *nodes, size_t count, struct error *err)
{
	autofree Onnx__NodeProto **waiting = xcalloc(count, sizeof(void *));

	for (size_t left; count > 0; count = left, nodes = waiting) {
		left = 0;
		for (size_t i = 0; i < count; i++) {
			if (missing_input(scope, nodes[i]))
				waiting[left++] = nodes[i];
			else if (load_node(scope, nodes[i], err) < 0)
				return failure(err);
		}
		if (left == count)
			return fail_stuck(scope, waiting, count, err);
	}
	return 0;
}
