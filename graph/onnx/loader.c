#include "graph/onnx/loader.h"

const char *keep_string(struct graph *graph, const char *prefix, const char *string)
{
	autotext text = { 0 };

	text_add(&text, prefix);
	text_add_utf8(&text, or_empty(string));
	return xarena_strdup(&graph->arena, text_string(&text));
}

const struct named_tensor *scope_find(const struct scope *scope, const char *name)
{
	const struct named_tensor *named = name_find(&scope->names, or_empty(name));

	return named || !scope->outer ? named : scope_find(scope->outer, name);
}

int scope_bind(struct scope *scope, const char *name, struct tensor *tensor, struct error *err)
{
	if (!*or_empty(name))
		return fail_input(err, "a tensor has no name");
	if (name_find(&scope->names, name))
		return fail_input(err, "the tensor '%s' is defined twice", name);
	((struct named_tensor *)name_add(&scope->names, name))->tensor = tensor;
	return 0;
}

int scope_define(struct scope *scope, const char *name, struct tensor **out, struct error *err)
{
	struct graph *graph = scope->loader->graph;

	*out = tensor_new(graph, keep_string(graph, scope->prefix, name));
	return scope_bind(scope, name, *out, err);
}

int scope_define_constant(struct scope *scope, const char *name, const struct array *array,
			  struct error *err)
{
	struct graph *graph = scope->loader->graph;

	scope->loader->weight_bytes += array_bytes(array);
	return scope_bind(scope, name,
			  constant_new(graph, keep_string(graph, scope->prefix, name), array), err);
}

struct node *scope_add_node(struct scope *scope, const char *name, const char *type)
{
	struct graph *graph = scope->loader->graph;
	struct node *node = node_new(graph, NULL, keep_string(graph, scope->prefix, name),
				     keep_string(graph, "", type));

	node->is_in_subgraph = scope->is_in_subgraph;
	return node;
}

/* It is a node that cannot be lowered, and so matters only if it is read. Returns that node. */
static struct node *define_unreadable(struct scope *scope, const char *name, struct error *err)
{
	struct node *node = scope_add_node(scope, name, "Constant");
	struct tensor *tensor;

	if (scope_define(scope, name, &tensor, err) < 0)
		return NULL;
	node_name_outputs(scope->loader->graph, node, &tensor, 1);
	return node;
}

static bool lacks_tensor(struct graph *graph, struct node *node, const Onnx__TensorProto *proto)
{
	return lack_of_type(graph, &node->lacks, node->name, proto->data_type) ||
	       lack_of_rank(graph, &node->lacks, node->name, proto->n_dims);
}

static int load_initializer(struct scope *scope, const Onnx__TensorProto *proto, struct error *err)
{
	struct loader *loader = scope->loader;
	struct array array;
	struct node *node;

	if (!onnx_element(proto->data_type) || proto->n_dims > MAX_RANK) {
		node = define_unreadable(scope, proto->name, err);
		return node && lacks_tensor(loader->graph, node, proto) ? 0 : failure(err);
	}
	if (onnx_read_array(loader->graph, loader->path, proto, &array, err) < 0)
		return fail_at(err, "initializer '%s'", or_empty(proto->name));
	return scope_define_constant(scope, proto->name, &array, err);
}

int load_initializers(struct scope *scope, const Onnx__GraphProto *proto, struct error *err)
{
	for (size_t i = 0; i < proto->n_initializer; i++)
		if (load_initializer(scope, proto->initializer[i], err) < 0)
			return failure(err);
	for (size_t i = 0; i < proto->n_sparse_initializer; i++) {
		const Onnx__TensorProto *values = proto->sparse_initializer[i]->values;
		struct node *node = define_unreadable(scope, values ? values->name : NULL, err);

		if (!node)
			return failure(err);
		lack_add(scope->loader->graph, &node->lacks, node->name, LACK_TYPE, "sparse",
			 "sparse initializers");
	}
	return 0;
}

/* With a NUL after them. */
static void *keep_bytes(struct graph *graph, const void *bytes, size_t count)
{
	void *kept = graph_alloc(graph, count + 1, 1);

	return count > 0 ? memcpy(kept, bytes, count) : kept;
}

static struct array keep_numbers(struct graph *graph, const struct dtype *type, const void *numbers,
				 size_t count, bool is_list)
{
	return (struct array){ type,
			       { is_list, { is_list ? (int64_t)count : 0 } },
			       keep_bytes(graph, numbers, dtype_bytes(type, count)) };
}

/* The first versions of the format left the type out. */
static Onnx__AttributeProto__AttributeType type_of(const Onnx__AttributeProto *proto)
{
	if (proto->type != ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__UNDEFINED)
		return proto->type;
	return proto->has_f	     ? ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT
	       : proto->has_i	     ? ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT
	       : proto->has_s	     ? ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING
	       : proto->t	     ? ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR
	       : proto->n_floats > 0 ? ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS
				     : ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
}

int load_attribute(struct scope *scope, struct node *node, const Onnx__AttributeProto *proto,
		   struct node_attribute *out, struct error *err)
{
	struct graph *graph = scope->loader->graph;

	*out = (struct node_attribute){ .kind = ATTRIBUTE_OTHER };
	switch (type_of(proto)) {
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT:
		out->kind = ATTRIBUTE_INTEGER;
		out->array = keep_numbers(graph, INT64, &proto->i, 1, false);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS:
		out->kind = ATTRIBUTE_INTEGERS;
		out->array = keep_numbers(graph, INT64, proto->ints, proto->n_ints, true);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT:
		out->kind = ATTRIBUTE_REAL;
		out->array = keep_numbers(graph, FLOAT32, &proto->f, 1, false);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS:
		out->kind = ATTRIBUTE_REALS;
		out->array = keep_numbers(graph, FLOAT32, proto->floats, proto->n_floats, true);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING:
		out->kind = ATTRIBUTE_STRING;
		out->string = keep_bytes(graph, proto->s.data, proto->s.len);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRINGS:
		out->kind = ATTRIBUTE_STRINGS;
		out->strings = graph_alloc(graph, proto->n_strings, sizeof(void *));
		for (; out->count < proto->n_strings; out->count++)
			out->strings[out->count] =
				keep_bytes(graph, proto->strings[out->count].data,
					   proto->strings[out->count].len);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR:
		if (!proto->t)
			return fail_input(err, "its attribute %s has no tensor",
					  or_empty(proto->name));
		if (lacks_tensor(graph, node, proto->t))
			return 0;
		out->kind = ATTRIBUTE_TENSOR;
		return onnx_read_array(graph, scope->loader->path, proto->t, &out->array, err);
	default:
		return 0;
	}
}
