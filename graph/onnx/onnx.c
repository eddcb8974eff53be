/* From a ModelProto to a graph. */
#include "graph/onnx/onnx.h"

#include "graph/ir/names.h"
#include "graph/onnx/support.h"
#include "graph/onnx/tensor.h"

struct named_tensor {
	struct digest name;
	struct tensor *tensor;
};

struct loader {
	struct graph *graph;
	const char *path;
	const Onnx__GraphProto *proto;
	struct hash_table *tensors;
	size_t weight_bytes;
};

/* Protobuf's strings are not always UTF-8, but all that we print must be. */
static const char *keep_name(struct loader *loader, const char *name)
{
	autotext text = { 0 };

	text_add_utf8(&text, name ? name : "");
	return xarena_strdup(&loader->graph->arena, text_string(&text));
}

static struct tensor *find(const struct loader *loader, const char *name)
{
	const struct named_tensor *named = name_find(loader->tensors, name ? name : "");

	return named ? named->tensor : NULL;
}

static int define(struct loader *loader, const char *name, struct tensor **out, struct error *err)
{
	if (!name || !*name)
		return fail_input(err, "a tensor has no name");
	if (find(loader, name))
		return fail_input(err, "the tensor '%s' is defined twice", name);
	*out = tensor_new(loader->graph, keep_name(loader, name));
	((struct named_tensor *)name_add(loader->tensors, name))->tensor = *out;
	return 0;
}

static int define_constant(struct loader *loader, const char *name, const struct array *array,
			   struct error *err)
{
	struct tensor *tensor;

	if (define(loader, name, &tensor, err) < 0)
		return failure(err);
	tensor->role = CONSTANT;
	tensor->has_extent = true;
	tensor->array = *array;
	loader->weight_bytes += array_bytes(array);
	return 0;
}

static int load_initializer(struct loader *loader, const Onnx__TensorProto *proto,
			    struct error *err)
{
	struct array array;

	/* No node reads it, or the model would have been refused. */
	if (!onnx_element(proto->data_type))
		return 0;
	if (onnx_read_array(loader->graph, loader->path, proto, &array, err) < 0)
		return fail_at(err, "initializer '%s'", proto->name ? proto->name : "");
	return define_constant(loader, proto->name, &array, err);
}

static void read_declared_shape(struct loader *loader, const Onnx__TensorShapeProto *shape,
				struct graph_input *input)
{
	input->has_rank = true;
	input->declared.rank = shape->n_dim;
	for (size_t axis = 0; axis < shape->n_dim; axis++) {
		const Onnx__TensorShapeProto__Dimension *dim = shape->dim[axis];

		input->declared.dims[axis] =
			dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
				? MAX(dim->dim_value, -1)
				: -1;
		if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
		    *dim->dim_param && !streq(dim->dim_param, "?"))
			input->symbols[axis] = keep_name(loader, dim->dim_param);
	}
}

static int load_input(struct loader *loader, const Onnx__ValueInfoProto *proto,
		      struct graph_input *input, struct error *err)
{
	const Onnx__TypeProto__Tensor *type = proto->type ? proto->type->tensor_type : NULL;

	if (type && type->shape)
		read_declared_shape(loader, type->shape, input);
	input->tensor = find(loader, proto->name);
	if (input->tensor && input->tensor->role == CONSTANT)
		return 0;
	if (define(loader, proto->name, &input->tensor, err) < 0)
		return failure(err);
	input->tensor->role = INPUT;
	input->tensor->array.type = type ? onnx_element(type->elem_type) : NULL;
	if (!input->tensor->array.type)
		return fail_input(err, "the input '%s' has no type", proto->name);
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

static int load_attribute(struct loader *loader, const Onnx__AttributeProto *proto,
			  struct node_attribute *out, struct error *err)
{
	struct graph *graph = loader->graph;

	*out = (struct node_attribute){ .name = keep_name(loader, proto->name),
					.kind = ATTRIBUTE_OTHER };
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
		out->array = keep_numbers(graph, FLOAT32, proto->floats, proto->n_floats, true);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING:
		out->kind = ATTRIBUTE_STRING;
		out->string = keep_bytes(graph, proto->s.data, proto->s.len);
		return 0;
	case ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR:
		out->kind = ATTRIBUTE_TENSOR;
		return proto->t ? onnx_read_array(graph, loader->path, proto->t, &out->array, err)
				: fail_input(err, "its attribute %s has no tensor", out->name);
	default:
		return 0;
	}
}

static int load_constant(struct loader *loader, const Onnx__NodeProto *proto, struct error *err)
{
	struct node_attribute value;

	if (proto->n_attribute != 1 || proto->n_output != 1)
		return fail_input(err, "it needs one value and one output");
	if (load_attribute(loader, proto->attribute[0], &value, err) < 0)
		return failure(err);
	if (!value.array.data)
		return fail_input(err, "its value is not made of numbers");
	return define_constant(loader, proto->output[0], &value.array, err);
}

static const char *name_of(const Onnx__NodeProto *proto)
{
	if (proto->name && *proto->name)
		return proto->name;
	return proto->n_output > 0 ? proto->output[0] : "";
}

static int load_node(struct loader *loader, const Onnx__NodeProto *proto, struct error *err)
{
	struct graph *graph = loader->graph;
	struct node *node;

	if (streq(proto->op_type, "Constant"))
		return load_constant(loader, proto, err);
	node = node_new(graph, NULL, keep_name(loader, name_of(proto)),
			keep_name(loader, proto->op_type));
	node->inputs = graph_alloc(graph, proto->n_input, sizeof(void *));
	node->attributes = graph_alloc(graph, proto->n_attribute, sizeof(*node->attributes));
	for (; node->input_count < proto->n_input; node->input_count++)
		node->inputs[node->input_count] = find(loader, proto->input[node->input_count]);
	for (size_t i = 0; i < proto->n_attribute; i++)
		if (load_attribute(loader, proto->attribute[i],
				   &node->attributes[node->attribute_count++], err) < 0)
			return failure(err);
	for (size_t i = 0; i < proto->n_output; i++) {
		struct tensor *output;

		if (!*proto->output[i])
			continue;
		if (i >= MAX_OUTPUTS)
			return fail_input(err, "it has too many outputs");
		if (define(loader, proto->output[i], &output, err) < 0)
			return failure(err);
		node_set_output(node, i, output);
	}
	return 0;
}

static const char *missing_input(const struct loader *loader, const Onnx__NodeProto *proto)
{
	for (size_t i = 0; i < proto->n_input; i++)
		if (*proto->input[i] && !find(loader, proto->input[i]))
			return proto->input[i];
	return NULL;
}

static int fail_stuck(const struct loader *loader, Onnx__NodeProto *const *waiting, size_t count,
		      struct error *err)
{
	autotable outputs = NAME_TABLE(struct digest);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < waiting[i]->n_output; j++)
			name_add(&outputs, waiting[i]->output[j]);
	for (size_t i = 0; i < count; i++)
		if (!name_find(&outputs, missing_input(loader, waiting[i])))
			return fail_input(err, "node '%s' (%s) reads '%s', which nothing produces",
					  name_of(waiting[i]), waiting[i]->op_type,
					  missing_input(loader, waiting[i]));
	return fail_input(err, "node '%s' (%s) depends on a cycle", name_of(waiting[0]),
			  waiting[0]->op_type);
}

/* Nodes should come in order, but edited models' often do not, so those wait for a later round. */
static int load_nodes(struct loader *loader, struct error *err)
{
	Onnx__NodeProto **waiting = loader->proto->node;

	for (size_t count = loader->proto->n_node, left; count > 0; count = left) {
		left = 0;
		for (size_t i = 0; i < count; i++) {
			if (missing_input(loader, waiting[i]))
				waiting[left++] = waiting[i];
			else if (load_node(loader, waiting[i], err) < 0)
				return fail_at(err, "node '%s' (%s)", name_of(waiting[i]),
					       waiting[i]->op_type);
		}
		if (left == count)
			return fail_stuck(loader, waiting, count, err);
	}
	return 0;
}

static int load_graph(struct loader *loader, struct error *err)
{
	const Onnx__GraphProto *proto = loader->proto;
	struct graph *graph = loader->graph;

	if (proto->n_output == 0)
		return fail_input(err, "its graph has no outputs");
	graph->inputs = graph_alloc(graph, proto->n_input, sizeof(*graph->inputs));
	graph->outputs = graph_alloc(graph, proto->n_output, sizeof(*graph->outputs));
	for (size_t i = 0; i < proto->n_initializer; i++)
		if (load_initializer(loader, proto->initializer[i], err) < 0)
			return failure(err);
	for (size_t i = 0; i < proto->n_input; i++)
		if (load_input(loader, proto->input[i], &graph->inputs[graph->input_count++], err) <
		    0)
			return failure(err);
	if (load_nodes(loader, err) < 0)
		return failure(err);
	for (size_t i = 0; i < proto->n_output; i++) {
		const char *name = proto->output[i]->name;
		struct tensor *tensor = find(loader, name);

		if (!tensor)
			return fail_input(err, "nothing produces the output '%s'",
					  name ? name : "");
		graph->outputs[graph->output_count++] =
			(struct graph_output){ tensor->name, tensor };
	}
	return 0;
}

static int64_t opset_of(const Onnx__ModelProto *model)
{
	for (size_t i = 0; i < model->n_opset_import; i++)
		if (is_standard_domain(model->opset_import[i]->domain))
			return model->opset_import[i]->version;
	return 0;
}

int onnx_parse(const char *path, const uint8_t *bytes, size_t count, struct graph *graph,
	       struct model_summary *summary, struct error *err)
{
	static const char lfs_pointer[] = "version https://git-lfs";
	autotable tensors = NAME_TABLE(struct named_tensor);
	struct loader loader = { graph, path, .tensors = &tensors };
	const Onnx__ModelProto *model;
	autoarena unpacked = { 0 };

	if (count == 0)
		return fail_input(err, "the file is empty");
	if (count >= strlen(lfs_pointer) && memcmp(bytes, lfs_pointer, strlen(lfs_pointer)) == 0)
		return fail_input(err, "it is only a pointer to a model; run `git lfs pull`");
	if (wire_unpack(&onnx__model_proto__descriptor, (struct span){ bytes, count }, &unpacked,
			&model, err) < 0)
		return fail_at(err, "it is damaged, or no ONNX model");
	if (!model->graph)
		return fail_input(err, "it has no graph, so it is damaged, or no ONNX model");
	loader.proto = model->graph;
	graph->opset = opset_of(model);
	if (onnx_check_support(model->graph, graph->opset, err) < 0)
		return failure(err);
	if (graph->opset < 1)
		return fail_input(err, "it names no opset, so it may be cut short");
	if (load_graph(&loader, err) < 0)
		return failure(err);
	*summary = (struct model_summary){ model->graph->n_node, loader.weight_bytes };
	return 0;
}

int onnx_load(const char *path, struct graph *graph, struct model_summary *summary,
	      struct error *err)
{
	struct span file;

	if (graph_map_file(graph, path, &file, err) < 0)
		return failure(err);
	if (onnx_parse(path, file.bytes, file.count, graph, summary, err) < 0)
		return fail_at(err, "%s", path);
	/* Reading the tensors' headers has mapped their neighbourhoods. */
	graph_forget_pages(graph, file.bytes, file.count);
	return 0;
}
