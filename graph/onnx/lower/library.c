#include "graph/onnx/lower/library.h"

#include <dlfcn.h>

#include "lib/autotune_operator.h"

_Static_assert(AUTOTUNE_MAX_RANK == MAX_RANK, "the interface has our limit");

struct supplied_operator {
	struct onnx_operator row;
	const struct autotune_operator *functions;
	const struct supplied_operator *next;
};

/* The node as the library sees it. It keeps even the outputs that nothing reads. */
struct supplied_params {
	const struct autotune_operator *functions;
	struct autotune_node node;
	struct array outputs[MAX_OUTPUTS];
};

static struct autotune_tensor describe(const struct array *array, const void *data)
{
	struct autotune_tensor tensor = { .rank = array->extent.rank, .data = (void *)data };

	tensor.type = array->type ? array->type->onnx_code : 0;
	memcpy(tensor.dims, array->extent.dims, sizeof(tensor.dims));
	return tensor;
}

static int call_supplied(const struct node *node, const struct array *inputs, void *const *outputs,
			 struct error *err)
{
	const struct supplied_params *params = node->params;
	struct autotune_tensor results[MAX_OUTPUTS], *operands;
	struct autotune_node seen = params->node;
	autoarena arena = { 0 };
	const char *problem;

	seen.inputs = operands = xarena_alloc(&arena, seen.input_count, sizeof(*operands));
	seen.outputs = results;
	for (size_t i = 0; i < seen.input_count; i++)
		operands[i] = describe(&inputs[i], inputs[i].data);
	for (size_t i = 0; i < seen.output_count; i++) {
		struct array form = params->outputs[i];

		results[i] =
			describe(&form, outputs[i] ? outputs[i] : array_allocate(&form, &arena));
		if (!results[i].data)
			return fail_memory(err);
	}
	problem = params->functions->run(&seen);
	return problem ? fail(err, ERR_FAILED, "%s", problem) : 0;
}

/* Nothing is known of what it does with the last bits of its inputs. */
static const struct op supplied_op = {
	.name = "Library",
	.params_size = sizeof(struct supplied_params),
	.call = call_supplied,
	.rounding = always_jumps,
};

/* A model's file does not align its data. */
static struct autotune_tensor describe_aligned(struct arena *arena, const struct array *array)
{
	if (!array->data || (uintptr_t)array->data % element_bytes(array->type) == 0)
		return describe(array, array->data);
	return describe(array, memcpy(xarena_alloc(arena, array_bytes(array) + 1, 1), array->data,
				      array_bytes(array)));
}

static const struct autotune_attribute *describe_attributes(struct lowering *lowering)
{
	const struct node *node = lowering->node;
	struct autotune_attribute *list =
		graph_alloc(lowering->graph, node->attribute_count, sizeof(*list));

	for (size_t i = 0; i < node->attribute_count; i++) {
		const struct node_attribute *own = &node->attributes[i];

		list[i].name = own->name;
		list[i].value = describe_aligned(&lowering->graph->arena, &own->array);
		if (own->kind == ATTRIBUTE_STRING)
			list[i].value = (struct autotune_tensor){ AUTOTUNE_STRING,
								  .data = (void *)own->string };
	}
	return list;
}

static int take_shape(struct node *node, size_t index, const struct autotune_tensor *given,
		      struct error *err)
{
	struct supplied_params *params = node->params;
	struct array *form = &params->outputs[index];

	form->type = dtype_of_onnx(given->type);
	if (!form->type || !form->type->device_type || given->rank > MAX_RANK)
		return fail_input(err, "its library gives output %zu no valid type and rank",
				  index);
	form->extent.rank = given->rank;
	memcpy(form->extent.dims, given->dims, given->rank * sizeof(*given->dims));
	if (extent_check(&form->extent, err) < 0)
		return failure(err);
	if (index > 0 && extent_count(&params->outputs[0].extent) == 0 &&
	    extent_count(&form->extent) > 0)
		return fail_unsupported(err, "its first output is empty, and another is not");
	return set_output(node, index, form->type, &form->extent, err);
}

static int lower_supplied(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct supplied_params *params = set_op(lowering, &supplied_op);
	struct autotune_tensor outputs[MAX_OUTPUTS] = { 0 }, *inputs;
	autoarena arena = { 0 };
	struct autotune_node seen;
	const char *problem;

	params->functions = CONTAINER_OF(lowering->known, struct supplied_operator, row)->functions;
	params->node = (struct autotune_node){ .input_count = node->input_count,
					       .output_count = node->named_output_count,
					       .attributes = describe_attributes(lowering),
					       .attribute_count = node->attribute_count };
	seen = params->node;
	seen.inputs = inputs = xarena_alloc(&arena, node->input_count, sizeof(*inputs));
	seen.outputs = outputs;
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i])
			inputs[i] = node->inputs[i]->role == CONSTANT
					    ? describe_aligned(&arena, &node->inputs[i]->array)
					    : describe(&node->inputs[i]->array, NULL);
	problem = params->functions->shape(&seen);
	if (problem)
		return fail_input(err, "%s", problem);
	for (size_t i = 0; i < node->named_output_count; i++)
		if (take_shape(node, i, &outputs[i], err) < 0)
			return failure(err);
	return 0;
}

int library_load(struct graph *graph, const char *path, struct error *err)
{
	/* Without a slash, dlopen() would search the system's directories. */
	autofree char *file = format_string("%s%s", strchr(path, '/') ? "" : "./", path);
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	const struct autotune_operator *functions =
		library ? dlsym(library, "autotune_operators_1") : NULL;

	if (!functions)
		return fail_input(err, "%s", dlerror());
	for (; functions->name; functions++) {
		struct supplied_operator *supplied = graph_alloc(graph, 1, sizeof(*supplied));

		if (!functions->shape || !functions->run)
			return fail_input(err, "the operator %s of %s lacks a function",
					  functions->name, path);
		*supplied = (struct supplied_operator){ { functions->name, lower_supplied, 1,
							  MANY - 1, MAX_OUTPUTS, NULL, NULL },
							functions,
							graph->supplied };
		graph->supplied = supplied;
	}
	return 0;
}

const struct onnx_operator *library_find(const struct graph *graph, const char *domain,
					 const char *name)
{
	for (const struct supplied_operator *at = graph->supplied; at; at = at->next)
		if (streq(at->row.name, name) &&
		    streq(canonical_domain(at->functions->domain), domain))
			return &at->row;
	return NULL;
}
