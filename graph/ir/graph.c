#include "graph/ir/graph.h"

#include <sys/mman.h>

/* A long fused chain is named by its start. */
#define MAX_TYPE_LENGTH 96

void graph_free(struct graph *graph)
{
	for (const struct mapping *mapping = graph->mappings; mapping; mapping = mapping->next)
		munmap((void *)mapping->bytes, mapping->count);
	arena_free(&graph->arena);
}

struct tensor *tensor_new(struct graph *graph, const char *name)
{
	struct tensor *tensor = graph_alloc(graph, 1, sizeof(*tensor));

	tensor->name = name;
	tensor->id = graph->tensor_count++;
	tensor->older = graph->newest_tensor;
	graph->newest_tensor = tensor;
	return tensor;
}

struct tensor *constant_new(struct graph *graph, const char *name, const struct array *array)
{
	struct tensor *tensor = tensor_new(graph, name);

	tensor->role = CONSTANT;
	tensor->has_extent = true;
	tensor->array = *array;
	return tensor;
}

struct tensor *constant_scalar(struct graph *graph, const char *name, const struct dtype *type,
			       double value)
{
	void *data = graph_alloc(graph, 1, element_bytes(type));

	store_real(type, data, 0, value);
	return constant_new(graph, name, &(struct array){ .type = type, .data = data });
}

static const char *join(struct graph *graph, const char *first, char between, const char *second)
{
	autofree char *joined = format_string("%s%c%s", first, between, second);

	return xarena_strdup(&graph->arena, joined);
}

const char *name_derive(struct graph *graph, const char *name, const char *suffix)
{
	return join(graph, name, ':', suffix);
}

struct node *node_new(struct graph *graph, struct node *next, const char *name, const char *type)
{
	struct node *node = graph_alloc(graph, 1, sizeof(*node));

	node->name = name;
	node->type = type;
	node->domain = "";
	node_insert(graph, node, next);
	return node;
}

void node_insert(struct graph *graph, struct node *node, struct node *next)
{
	node->next = next;
	node->previous = next ? next->previous : graph->last;
	*(node->previous ? &node->previous->next : &graph->first) = node;
	*(next ? &next->previous : &graph->last) = node;
}

void node_set_inputs(struct graph *graph, struct node *node, struct tensor *const *inputs,
		     size_t count)
{
	node->inputs =
		memcpy(graph_alloc(graph, count, sizeof(void *)), inputs, count * sizeof(void *));
	node->input_count = count;
}

void node_set_output(struct node *node, size_t index, struct tensor *tensor)
{
	node->outputs[index] = tensor;
	tensor->producer = node;
}

void node_name_outputs(struct graph *graph, struct node *node, struct tensor *const *outputs,
		       size_t count)
{
	node->named_outputs = graph_alloc(graph, count, sizeof(void *));
	node->named_output_count = count;
	for (size_t i = 0; i < count; i++) {
		node->named_outputs[i] = outputs[i];
		if (i < MAX_OUTPUTS)
			node->outputs[i] = outputs[i];
		if (outputs[i])
			outputs[i]->producer = node;
	}
}

void node_remove(struct graph *graph, struct node *node)
{
	*(node->previous ? &node->previous->next : &graph->first) = node->next;
	*(node->next ? &node->next->previous : &graph->last) = node->previous;
}

void node_absorb(struct graph *graph, struct node *node, struct node *absorbed)
{
	/* The parts of one operator share its name and its type. */
	bool is_own_part = node->name == absorbed->name && node->type == absorbed->type;

	node->name = absorbed->name;
	node->type = !is_own_part && strlen(absorbed->type) < MAX_TYPE_LENGTH
			     ? join(graph, absorbed->type, '+', node->type)
			     : absorbed->type;
	node->op = absorbed->op;
	node->params = absorbed->params;
	node->sums_as_written = absorbed->sums_as_written;
	node->inputs = absorbed->inputs;
	node->input_count = absorbed->input_count;
	node_remove(graph, absorbed);
}

void graph_count_uses(struct graph *graph)
{
	for (struct tensor *tensor = graph->newest_tensor; tensor; tensor = tensor->older)
		tensor->uses = 0;
	FOR_EACH_NODE(node, graph)
		for (size_t i = 0; i < node->input_count; i++)
			if (node->inputs[i])
				node->inputs[i]->uses++;
	for (size_t i = 0; i < graph->output_count; i++)
		graph->outputs[i].tensor->uses++;
}

size_t graph_node_count(const struct graph *graph)
{
	size_t count = 0;

	FOR_EACH_NODE(node, graph)
		count++;
	return count;
}

bool graph_has_output(const struct graph *graph, const struct tensor *tensor)
{
	for (size_t i = 0; i < graph->output_count; i++)
		if (graph->outputs[i].tensor == tensor)
			return true;
	return false;
}

void graph_forget_pages(const struct graph *graph, const void *bytes, size_t count)
{
	size_t page = (size_t)getpagesize();

	for (const struct mapping *file = graph->mappings; file; file = file->next) {
		size_t start = (uintptr_t)bytes - (uintptr_t)file->bytes;

		if (start < file->count)
			madvise((void *)(file->bytes + start - start % page), start % page + count,
				MADV_DONTNEED);
	}
}

bool layout_equal(const struct extent *extent, const struct layout *a, const struct layout *b)
{
	return a->root == b->root && a->offset == b->offset &&
	       strides_equal(extent, &a->strides, &b->strides);
}

bool tensor_is_row_major(const struct tensor *tensor)
{
	struct strides dense = strides_row_major(&tensor->array.extent);

	return strides_equal(&tensor->array.extent, &tensor->layout.strides, &dense);
}

int64_t pixel_pitch(const struct tensor *image)
{
	const int64_t *dims = image->array.extent.dims, *strides = image->layout.strides.of;
	int64_t pitch = dims[3] > 1   ? strides[3]
			: dims[2] > 1 ? strides[2]
			: dims[0] > 1 ? strides[0]
				      : dims[1];
	struct strides even = { { dims[2] * dims[3] * pitch, 1, dims[3] * pitch, pitch } };

	if (pitch < dims[1] || !strides_equal(&image->array.extent, &image->layout.strides, &even))
		return 0;
	return pitch;
}

float tensor_largest(const struct graph *graph, const struct tensor *tensor)
{
	float largest = array_largest(&tensor->array);

	graph_forget_pages(graph, tensor->array.data, tensor_bytes(tensor));
	return largest;
}

void constant_load(const struct tensor *constant, void *to)
{
	const struct extent *extent = &constant->array.extent;
	int64_t length = extent_span(extent, 1, extent->rank);
	float *row = to;

	if (!constant->scales) {
		memcpy(to, constant->array.data, tensor_bytes(constant));
		return;
	}
	for (int64_t slice = 0; slice < extent->dims[0]; slice++, row += length) {
		typedef float four __attribute__((vector_size(16), aligned(1), may_alias));
		const char *from = (const char *)constant->array.data + slice * length * 4;
		float scale = constant->scales[slice];
		int64_t i = 0;

		for (; i + 4 <= length; i += 4)
			*(four *)(row + i) = *(const four *)(from + i * 4) * scale;
		for (; i < length; i++)
			row[i] = array_float(&constant->array, slice * length + i) * scale;
	}
}
