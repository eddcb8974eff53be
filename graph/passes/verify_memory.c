/*
 * Keeps a list of the boxes that hold something, within their roots. Boxes never overlap, so a read
 * is covered exactly when its overlaps with them add up to its volume. A partial write adds a box
 * and leaves the others. Work in place needs what was there, and only then ends it.
 */
#include "base/memory.h"
#include "graph/passes/verify.h"

struct box {
	const struct tensor *root;
	int64_t start[MAX_RANK], end[MAX_RANK];
};

struct written {
	bool has_addresses;
	struct box *boxes;
	size_t count, capacity;
};

static void written_free(struct written *written)
{
	free(written->boxes);
}

/* From the offset and the strides alone, so as to trust nothing that the passes meant. */
static int box_of(const struct tensor *tensor, const struct layout *layout, struct box *out,
		  struct error *err)
{
	const struct extent *extent = &tensor->array.extent, *whole = &layout->root->array.extent;
	const struct strides *strides = &layout->root->layout.strides;
	size_t axes[MAX_RANK], count = axes_in_memory_order(whole, strides, axes);
	bool fits = extent->rank == whole->rank && layout->offset >= 0 &&
		    strides_equal(extent, &layout->strides, strides);
	int64_t rest = layout->offset;

	*out = (struct box){ .root = layout->root };
	for (size_t i = 0; i < count; i++) {
		out->start[axes[i]] = rest / strides->of[axes[i]];
		rest %= strides->of[axes[i]];
	}
	for (size_t axis = 0; fits && axis < whole->rank; axis++) {
		out->end[axis] = out->start[axis] + extent->dims[axis];
		fits = out->end[axis] <= whole->dims[axis];
	}
	if (!fits || rest != 0)
		return fail(err, ERR_FAILED, "'%s' does not lie within '%s'", tensor->name,
			    layout->root->name);
	return 0;
}

static int64_t volume_written(const struct written *written, const struct box *box)
{
	int64_t total = 0;

	for (size_t i = 0; i < written->count; i++) {
		const struct box *other = &written->boxes[i];
		int64_t volume = other->root == box->root;

		for (size_t axis = 0; volume > 0 && axis < box->root->array.extent.rank; axis++)
			volume *= MAX(MIN(box->end[axis], other->end[axis]) -
					      MAX(box->start[axis], other->start[axis]),
				      0);
		total += volume;
	}
	return total;
}

static bool stays_in_root(const struct tensor *view)
{
	int64_t lowest = view->layout.offset, highest = lowest;

	for (size_t axis = 0; axis < view->array.extent.rank; axis++) {
		int64_t reach = (view->array.extent.dims[axis] - 1) * view->layout.strides.of[axis];

		*(reach < 0 ? &lowest : &highest) += reach;
	}
	return lowest >= 0 && highest < tensor_elements(view->layout.root);
}

/* A view counts as reading all of what it is a view of. */
static int note_read(const struct written *written, const struct tensor *tensor, struct error *err)
{
	struct layout layout;
	struct box box;

	if (!tensor || tensor_elements(tensor) == 0)
		return 0;
	for (; tensor->producer && tensor->producer->is_view; tensor = tensor->producer->inputs[0])
		if (!node_view(tensor->producer, &layout) ||
		    !layout_equal(&tensor->array.extent, &layout, &tensor->layout) ||
		    !stays_in_root(tensor))
			return fail(err, ERR_FAILED, "the view '%s' is out of place", tensor->name);
	if (tensor->role == CONSTANT)
		return 0;
	if (box_of(tensor, &tensor->layout, &box, err) < 0)
		return failure(err);
	if (volume_written(written, &box) != tensor_elements(tensor))
		return fail(err, ERR_FAILED, "'%s' is read where it is not written, or no longer",
			    tensor->name);
	return 0;
}

static bool share_memory(const struct tensor *a, const struct tensor *b)
{
	return a->address < b->address + tensor_bytes(b) &&
	       b->address < a->address + tensor_bytes(a);
}

/* Ends all that other roots held where @root is. */
static void evict(struct written *written, const struct tensor *root, const struct tensor *spared)
{
	for (size_t i = 0; written->has_addresses && i < written->count;) {
		const struct tensor *other = written->boxes[i].root;

		if (other != root && other != spared && share_memory(other, root))
			written->boxes[i] = written->boxes[--written->count];
		else
			i++;
	}
}

static int note_write(struct written *written, const struct tensor *tensor,
		      const struct layout *layout, struct error *err)
{
	struct box box;

	if (!tensor || tensor_elements(tensor) == 0)
		return 0;
	if (box_of(tensor, layout, &box, err) < 0)
		return failure(err);
	if (volume_written(written, &box) > 0)
		return fail(err, ERR_FAILED, "'%s' is written over another part of '%s'",
			    tensor->name, box.root->name);
	array_grow(&written->boxes, &written->capacity, written->count, sizeof(box));
	written->boxes[written->count++] = box;
	evict(written, box.root, NULL);
	return 0;
}

static int follow_pieces(struct written *written, const struct node *concat, struct error *err)
{
	for (size_t i = 0; i < concat->input_count; i++) {
		const struct tensor *piece = concat->inputs[i];
		struct layout layout = concat->op->piece(concat, i);

		if (!layout_equal(&piece->array.extent, &piece->layout, &layout) &&
		    note_write(written, piece, &layout, err) < 0)
			return failure(err);
	}
	return note_read(written, concat->outputs[0], err);
}

/* A kernel writes while it reads, so what its results displace is gone from its start. */
static int follow_node(struct written *written, const struct node *node, struct error *err)
{
	const struct tensor *result = node->outputs[0];

	if (node_is_idle(node))
		return 0;
	if (result->overwrites && result->overwrites->address != result->address)
		return fail(err, ERR_FAILED, "it is not where '%s' was", result->overwrites->name);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			evict(written, node->outputs[i]->layout.root, node->outputs[i]->overwrites);
	for (size_t i = 0; i < node->input_count; i++)
		if (note_read(written, node->inputs[i], err) < 0)
			return failure(err);
	if (node->op->piece)
		return follow_pieces(written, node, err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i] &&
		    note_write(written, node->outputs[i], &node->outputs[i]->layout, err) < 0)
			return failure(err);
	return 0;
}

int graph_verify_memory(const struct graph *graph, bool has_addresses, struct error *err)
{
	CLEANUP(written_free) struct written written = { .has_addresses = has_addresses };

	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *input = graph->inputs[i].tensor;

		if (input->role == INPUT && note_write(&written, input, &input->layout, err) < 0)
			return failure(err);
	}
	FOR_EACH_NODE(node, graph)
		if (follow_node(&written, node, err) < 0)
			return fail_in_node(err, node);
	for (size_t i = 0; i < graph->output_count; i++)
		if (note_read(&written, graph->outputs[i].tensor, err) < 0)
			return failure(err);
	/* The next iteration needs them again. */
	for (size_t i = 0; i < graph->input_count; i++)
		if (note_read(&written, graph->inputs[i].tensor, err) < 0)
			return failure(err);
	return 0;
}
