#include "graph/exec/transfer.h"

#include "base/random.h"
#include "graph/ops/evaluate.h"

/* A file's pages are given back after so many bytes, so that weights are not in memory twice. */
#define CHUNK_BYTES ((size_t)4 << 20)

/* One buffer for all weights that cannot be read where they lie, so that it stays in the cache. */
struct staging {
	void *bytes;
	size_t capacity;
};

static void staging_free(struct staging *staging)
{
	free(staging->bytes);
}

/* The constant's elements, aligned and scaled. NULL if memory ran out. */
static const void *stage(const struct graph *graph, const struct tensor *constant,
			 struct staging *staging)
{
	if (constant_is_ready(constant))
		return constant->array.data;
	if (tensor_bytes(constant) >= staging->capacity) {
		free(staging->bytes);
		staging->capacity = tensor_bytes(constant) + 1;
		staging->bytes = malloc(staging->capacity);
	}
	if (staging->bytes)
		constant_load(constant, staging->bytes);
	graph_forget_pages(graph, constant->array.data, tensor_bytes(constant));
	return staging->bytes;
}

static int upload_constant(struct instance *instance, const struct resident_constant *resident,
			   struct staging *staging, struct error *err)
{
	const struct graph *graph = instance->schedule->graph;
	const struct tensor *constant = resident->tensor;
	const char *data =
		constant->scales ? stage(graph, constant, staging) : constant->array.data;

	if (!data)
		return fail_memory(err);
	for (size_t done = 0, bytes; done < tensor_bytes(constant); done += bytes) {
		bytes = MIN(tensor_bytes(constant) - done, CHUNK_BYTES);
		if (instance->backend->upload(instance->context, instance->memories[REGION_WEIGHTS],
					      GUARD_BYTES + resident->address + done, bytes,
					      data + done, err) < 0)
			return failure(err);
		graph_forget_pages(graph, data + done, bytes);
	}
	return 0;
}

static int pack_weights(struct instance *instance, size_t index, struct staging *staging,
			struct error *err)
{
	const struct step *step = &instance->schedule->steps[index];
	const struct tensor *weights = step->packed_input;
	const void *data = stage(instance->schedule->graph, weights, staging);
	const struct backend *backend = instance->backend;
	struct call *call = &instance->steps[index].packing;
	int status;

	if (!data)
		return fail_memory(err);
	if (backend->wrap(instance->context, data, tensor_bytes(weights), &call->operands[0].memory,
			  err) < 0)
		return failure(err);
	status = backend->start(instance->context, instance->programs[step->binary], call, 1, err);
	if (status == 0)
		status = backend->finish(instance->context, err);
	backend->release(STEAL(call->operands[0].memory));
	graph_forget_pages(instance->schedule->graph, weights->array.data, tensor_bytes(weights));
	return status;
}

static int load_weights(struct instance *instance, struct error *err)
{
	const struct schedule *schedule = instance->schedule;
	CLEANUP(staging_free) struct staging staging = { 0 };

	for (size_t i = 0; i < schedule->step_count; i++)
		if (step_packs_once(&schedule->steps[i]) &&
		    pack_weights(instance, i, &staging, err) < 0)
			return fail_in_node(err, schedule->steps[i].node);
	for (size_t id = 0; id < schedule->graph->tensor_count; id++)
		if (schedule->constants[id].tensor &&
		    upload_constant(instance, &schedule->constants[id], &staging, err) < 0)
			return failure(err);
	return 0;
}

/* Integers that are used as indices must be valid ones. Others are masks, as likely as not. */
static struct value_grid grid_for(const struct graph *graph, const struct tensor *input)
{
	int64_t count = INT32_MAX;

	if (is_real(input->array.type))
		return value_grid_default(input->array.type);
	FOR_EACH_NODE(node, graph) {
		const struct indexing indexing =
			node->op->indexing ? node->op->indexing(node) : (struct indexing){ 0 };

		for (size_t i = 0; i < indexing.count; i++)
			if (node->inputs[indexing.input]->layout.root == input)
				count = MIN(count, indexing.sizes[i]);
	}
	return (struct value_grid){ .count = count == INT32_MAX ? 2 : (uint64_t)MAX(count, 1) };
}

static int load_inputs(struct instance *instance, uint64_t seed, struct error *err)
{
	const struct graph *graph = instance->schedule->graph;
	struct memory *arena = instance->memories[REGION_ARENA];
	struct random seeds = { seed };

	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *input = graph->inputs[i].tensor;
		size_t at = GUARD_BYTES + input->address;
		struct fill fill;

		if (input->role != INPUT || tensor_elements(input) == 0)
			continue;
		fill = fill_of(input->array.type, grid_for(graph, input),
			       (size_t)tensor_elements(input), random_next(&seeds));
		if ((input->array.data ? instance->backend->upload(instance->context, arena, at,
								   tensor_bytes(input),
								   input->array.data, err)
				       : instance->backend->fill(instance->context, arena, at,
								 &fill, err)) < 0)
			return fail_at(err, "input '%s'", input->name);
	}
	return 0;
}

int instance_load(struct instance *instance, uint64_t seed, struct error *err)
{
	if (load_weights(instance, err) < 0 || load_inputs(instance, seed, err) < 0)
		return failure(err);
	return instance->backend->finish(instance->context, err);
}

static int read_root(struct instance *instance, const struct tensor *root, void *to,
		     struct error *err)
{
	if (root->role != CONSTANT)
		return instance->backend->download(
			instance->context, instance->memories[REGION_ARENA],
			GUARD_BYTES + root->address, tensor_bytes(root), to, err);
	constant_load(root, to);
	return 0;
}

int instance_read(struct instance *instance, const struct tensor *tensor, struct arena *arena,
		  struct array *out, struct error *err)
{
	const struct layout *layout = &tensor->layout;
	autofree char *whole = NULL;
	void *data;

	*out = tensor->array;
	data = array_allocate(out, arena);
	if (!data)
		return fail_memory(err);
	if (tensor_elements(tensor) == 0)
		return 0;
	if (layout->root == tensor && tensor_is_row_major(tensor))
		return read_root(instance, tensor, data, err);
	whole = malloc(tensor_bytes(layout->root));
	if (!whole)
		return fail_memory(err);
	if (read_root(instance, layout->root, whole, err) < 0)
		return failure(err);
	gather_elements(out->type, &out->extent,
			whole + (size_t)layout->offset * element_bytes(out->type), &layout->strides,
			data);
	return 0;
}

int instance_evaluate(struct instance *instance, const struct node *node, struct arena *arena,
		      struct array results[MAX_OUTPUTS], struct error *err)
{
	struct array *inputs = xarena_alloc(arena, node->input_count, sizeof(*inputs));

	for (size_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] &&
		    instance_read(instance, node->inputs[i], arena, &inputs[i], err) < 0)
			return failure(err);
	return node_evaluate(node, inputs, arena, results, err);
}
