#include "tests/support/simulation.h"

#include "base/random.h"
#include "graph/ops/evaluate.h"

#define OPEN_SIZE 2
#define MAX_INPUT_ELEMENTS (1 << 16)

static int seed_input(struct graph *graph, struct graph_input *input, struct random *random,
		      struct error *err)
{
	struct array *array = &input->tensor->array;
	void *data;

	array->extent = input->declared;
	for (size_t axis = 0; axis < array->extent.rank; axis++)
		if (array->extent.dims[axis] < 0)
			array->extent.dims[axis] = OPEN_SIZE;
	if (extent_check(&array->extent, err) < 0)
		return failure(err);
	if (extent_count(&array->extent) > MAX_INPUT_ELEMENTS)
		return fail_input(err, "the input '%s' is too large to seed", input->tensor->name);
	input->tensor->has_extent = true;
	data = array_allocate(array, &graph->arena);
	for (int64_t i = 0; data && i < extent_count(&array->extent); i++) {
		int64_t number = (int64_t)random_below(random, 2001) - 1000;

		if (is_real(array->type))
			store_real(array->type, data, i, (float)number / 1000);
		else
			store_integer(array->type, data, i,
				      array->type == BOOLEAN ? number & 1 : number % 4);
	}
	return data ? 0 : fail_memory(err);
}

int graph_seed_inputs(struct graph *graph, struct error *err)
{
	struct random random = { 7 };

	for (size_t i = 0; i < graph->input_count; i++)
		if (graph->inputs[i].tensor->role == INPUT &&
		    seed_input(graph, &graph->inputs[i], &random, err) < 0)
			return failure(err);
	return 0;
}

int graph_apply_passes(struct graph *graph, enum pass_id first, enum pass_id end,
		       const struct pass_options *options, struct pass_result *results,
		       struct error *err)
{
	struct pass_result unused;

	for (enum pass_id id = first; id < end; id++)
		if (pass_apply(graph, id, options, results ? &results[id] : &unused, err) < 0)
			return failure(err);
	return 0;
}

static void store(char *memory, const struct array *array, const struct layout *layout)
{
	int64_t at[MAX_RANK] = { 0 }, bytes = (int64_t)element_bytes(array->type);

	for (int64_t i = 0; i < extent_count(&array->extent);
	     i++, index_advance(at, &array->extent))
		memcpy(memory + layout->root->address +
			       (layout->offset +
				index_offset(at, array->extent.rank, &layout->strides)) *
				       bytes,
		       (const char *)array->data + i * bytes, (size_t)bytes);
}

static int load(struct graph *graph, const char *memory, const struct tensor *tensor,
		struct array *out, struct error *err)
{
	const struct tensor *root = tensor->layout.root;
	autofree char *constant = root->role == CONSTANT ? malloc(tensor_bytes(root) + 1) : NULL;
	void *data;

	*out = tensor->array;
	data = array_allocate(out, &graph->arena);
	if (!data || (root->role == CONSTANT && !constant))
		return fail_memory(err);
	if (constant)
		constant_load(root, constant);
	if (tensor_elements(tensor) > 0)
		gather_elements(out->type, &out->extent,
				(constant ? constant : memory + root->address) +
					(size_t)tensor->layout.offset * element_bytes(out->type),
				&tensor->layout.strides, data);
	return 0;
}

static int simulate_node(struct graph *graph, char *memory, const struct node *node,
			 struct error *err)
{
	autofree struct array *inputs = calloc(node->input_count, sizeof(*inputs));
	struct array results[MAX_OUTPUTS] = { 0 };

	if (!inputs)
		return fail_memory(err);
	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] && load(graph, memory, node->inputs[i], &inputs[i], err) < 0)
			return failure(err);
	if (node_evaluate(node, inputs, &graph->arena, results, err) < 0)
		return failure(err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			store(memory, &results[i], &node->outputs[i]->layout);
	return 0;
}

int graph_simulate(struct graph *graph, struct array **out, struct error *err)
{
	autofree char *memory = malloc(graph->arena_bytes);

	*out = arena_alloc(&graph->arena, graph->output_count, sizeof(**out));
	if (!memory || !*out)
		return fail_memory(err);
	memset(memory, 0xff, graph->arena_bytes);
	for (size_t i = 0; i < graph->input_count; i++)
		if (graph->inputs[i].tensor->role == INPUT)
			store(memory, &graph->inputs[i].tensor->array,
			      &graph->inputs[i].tensor->layout);
	FOR_EACH_NODE(node, graph)
		if (!node_is_idle(node) && simulate_node(graph, memory, node, err) < 0)
			return failure(err);
	for (size_t i = 0; i < graph->output_count; i++)
		if (load(graph, memory, graph->outputs[i].tensor, &(*out)[i], err) < 0)
			return failure(err);
	return 0;
}
