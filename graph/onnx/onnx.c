/* From a ModelProto to a graph. */
#include "graph/onnx/onnx.h"

#include <inttypes.h>
#include <stdio.h>

#include "graph/onnx/nodes.h"

#define NEWEST_OPSET 29

static void read_declared_shape(struct graph *graph, const Onnx__TensorShapeProto *shape,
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
			input->symbols[axis] = keep_string(graph, "", dim->dim_param);
	}
}

/* Fills all but the tensor. False if we lack what it declares, which is then added to @lacks. */
static bool read_declaration(struct graph *graph, const Onnx__ValueInfoProto *proto,
			     struct lack **lacks, struct graph_input *out)
{
	const Onnx__TypeProto__Tensor *type;
	const char *name;

	if (!proto->type || proto->type->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET)
		return true;
	name = keep_string(graph, "", proto->name);
	if (proto->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
		lack_of_containers(graph, lacks, name);
		return false;
	}
	type = proto->type->tensor_type;
	if ((type->elem_type && lack_of_type(graph, lacks, name, type->elem_type)) ||
	    (type->shape && lack_of_rank(graph, lacks, name, type->shape->n_dim)))
		return false;
	out->type = onnx_element(type->elem_type);
	if (type->shape)
		read_declared_shape(graph, type->shape, out);
	return true;
}

/* One of a type that we lack is a tensor that never gets a shape. */
static int load_input(struct scope *scope, const Onnx__ValueInfoProto *proto, struct error *err)
{
	struct graph *graph = scope->loader->graph;
	const struct named_tensor *named = scope_find(scope, proto->name);
	bool has_default = named && named->tensor->role != INPUT;
	struct graph_input input = { .tensor = named ? named->tensor : NULL };
	bool is_supported = read_declaration(
		graph, proto, has_default ? &(struct lack *){ 0 } : &graph->lacks, &input);

	if (!has_default && scope_define(scope, proto->name, &input.tensor, err) < 0)
		return failure(err);
	if (!is_supported || (has_default && input.tensor->role != CONSTANT))
		return 0;
	graph->inputs[graph->input_count++] = input;
	if (has_default)
		return 0;
	input.tensor->role = INPUT;
	input.tensor->array.type = input.type;
	return input.type ? 0 : fail_input(err, "the input '%s' has no type", proto->name);
}

/* Returns the tensor, or NULL if there is none of that name. */
static struct tensor *declare(struct scope *scope, const Onnx__ValueInfoProto *proto,
			      struct lack **lacks)
{
	struct graph *graph = scope->loader->graph;
	const struct named_tensor *named = scope_find(scope, proto->name);
	struct graph_input *declared;

	if (!named)
		return NULL;
	named->tensor->declared = declared = graph_alloc(graph, 1, sizeof(*declared));
	read_declaration(graph, proto, lacks, declared);
	return named->tensor;
}

static int load_graph(struct loader *loader, const Onnx__GraphProto *proto, struct error *err)
{
	autoscope scope = { loader, NAME_TABLE(struct named_tensor), .prefix = "" };
	struct graph *graph = loader->graph;

	if (proto->n_output == 0)
		return fail_input(err, "its graph has no outputs");
	graph->inputs = graph_alloc(graph, proto->n_input, sizeof(*graph->inputs));
	graph->outputs = graph_alloc(graph, proto->n_output, sizeof(*graph->outputs));
	if (load_initializers(&scope, proto, err) < 0)
		return failure(err);
	for (size_t i = 0; i < proto->n_input; i++)
		if (load_input(&scope, proto->input[i], err) < 0)
			return failure(err);
	if (load_nodes(&scope, proto->node, proto->n_node, err) < 0)
		return failure(err);
	for (size_t i = 0; i < proto->n_value_info; i++)
		declare(&scope, proto->value_info[i], &(struct lack *){ 0 });
	for (size_t i = 0; i < proto->n_output; i++) {
		struct tensor *tensor = declare(&scope, proto->output[i], &graph->lacks);

		if (!tensor)
			return fail_input(err, "nothing produces the output '%s'",
					  or_empty(proto->output[i]->name));
		graph->outputs[graph->output_count++] =
			(struct graph_output){ tensor->name, tensor };
	}
	return 0;
}

static int64_t opset_among(Onnx__OperatorSetIdProto *const *imports, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!*canonical_domain(imports[i]->domain))
			return imports[i]->version;
	return 0;
}

/* ONNX asks that a function's operators mean in the model's opset what they do in its own. */
static int read_opset(struct graph *graph, const Onnx__ModelProto *model, struct error *err)
{
	char name[24];

	graph->opset = opset_among(model->opset_import, model->n_opset_import);
	for (size_t i = 0; graph->opset < 1 && i < model->n_functions; i++)
		graph->opset = opset_among(model->functions[i]->opset_import,
					   model->functions[i]->n_opset_import);
	if (model->n_opset_import == 0)
		return fail_input(err, "it names no opset, so it may be cut short");
	snprintf(name, sizeof(name), "%" PRId64, graph->opset);
	if (graph->opset > NEWEST_OPSET)
		lack_add(graph, &graph->lacks, "", LACK_OPSET, name,
			 "opset %s; the newest that is known is %d", name, NEWEST_OPSET);
	FOR_EACH_NODE(node, graph)
		if (graph->opset < 1 && !*node->domain)
			return fail_input(err, "it names no opset for ONNX's own operators");
	return 0;
}

static void loader_free(struct loader *loader)
{
	hash_table_free(&loader->functions);
}

int onnx_parse(const char *path, const uint8_t *bytes, size_t count, struct graph *graph,
	       struct model_summary *summary, struct error *err)
{
	static const char lfs_pointer[] = "version https://git-lfs";
	CLEANUP(loader_free)
	struct loader loader = { graph, path, .functions = NAME_TABLE(struct named_function) };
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
	for (size_t i = 0; i < model->n_functions; i++)
		loader_add_function(&loader, model->functions[i]);
	if (load_graph(&loader, model->graph, err) < 0 || read_opset(graph, model, err) < 0)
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
