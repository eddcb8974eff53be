/*
 * Keeps a list of the boxes that hold something, within their roots. Boxes never overlap, so a read
 * is covered exactly when its overlaps with them add up to its volume. A partial write adds a box
 * and leaves the others. Work in place needs what was there, and only then ends it.
 */
#include "graph/ops/kernel.h"
#include "graph/passes/passes.h"

struct box {
	const struct tensor *root;
	int64_t start[MAX_RANK], end[MAX_RANK];
};

struct ledger {
	bool has_addresses;
	struct box *boxes;
	size_t count, capacity;
};

static void ledger_free(struct ledger *ledger)
{
	free(ledger->boxes);
}

/* From the offset and the strides alone, so as to trust nothing that the passes meant. */
static int box_of(const struct tensor *tensor, const struct place *place, struct box *out,
		  struct error *err)
{
	const struct extent *extent = &tensor->array.extent, *whole = &place->root->array.extent;
	const struct strides *strides = &place->root->place.strides;
	size_t axes[MAX_RANK], count = axes_in_memory_order(whole, strides, axes);
	bool fits = extent->rank == whole->rank && place->offset >= 0 &&
		    strides_equal(extent, &place->strides, strides);
	int64_t rest = place->offset;

	*out = (struct box){ .root = place->root };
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
			    place->root->name);
	return 0;
}

static int64_t volume_written(const struct ledger *ledger, const struct box *box)
{
	int64_t total = 0;

	for (size_t i = 0; i < ledger->count; i++) {
		const struct box *other = &ledger->boxes[i];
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
	int64_t lowest = view->place.offset, highest = lowest;

	for (size_t axis = 0; axis < view->array.extent.rank; axis++) {
		int64_t reach = (view->array.extent.dims[axis] - 1) * view->place.strides.of[axis];

		*(reach < 0 ? &lowest : &highest) += reach;
	}
	return lowest >= 0 && highest < tensor_elements(view->place.root);
}

/* A view counts as reading all of what it is a view of. */
static int note_read(const struct ledger *ledger, const struct tensor *tensor, struct error *err)
{
	struct place place;
	struct box box;

	if (!tensor || tensor_elements(tensor) == 0)
		return 0;
	for (; tensor->producer && tensor->producer->is_view; tensor = tensor->producer->inputs[0])
		if (!place_of_view(tensor->producer, &place) ||
		    !place_equal(&tensor->array.extent, &place, &tensor->place) ||
		    !stays_in_root(tensor))
			return fail(err, ERR_FAILED, "the view '%s' is out of place", tensor->name);
	if (tensor->role == CONSTANT)
		return 0;
	if (box_of(tensor, &tensor->place, &box, err) < 0)
		return failure(err);
	if (volume_written(ledger, &box) != tensor_elements(tensor))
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
static void evict(struct ledger *ledger, const struct tensor *root, const struct tensor *spared)
{
	for (size_t i = 0; ledger->has_addresses && i < ledger->count;) {
		const struct tensor *other = ledger->boxes[i].root;

		if (other != root && other != spared && share_memory(other, root))
			ledger->boxes[i] = ledger->boxes[--ledger->count];
		else
			i++;
	}
}

static int note_write(struct ledger *ledger, const struct tensor *tensor, const struct place *place,
		      struct error *err)
{
	struct box box;

	if (!tensor || tensor_elements(tensor) == 0)
		return 0;
	if (box_of(tensor, place, &box, err) < 0)
		return failure(err);
	if (volume_written(ledger, &box) > 0)
		return fail(err, ERR_FAILED, "'%s' is written over another part of '%s'",
			    tensor->name, box.root->name);
	if (!array_reserve(&ledger->boxes, &ledger->capacity, ledger->count, sizeof(box)))
		return fail_memory(err);
	ledger->boxes[ledger->count++] = box;
	evict(ledger, box.root, NULL);
	return 0;
}

static int follow_pieces(struct ledger *ledger, const struct node *concat, struct error *err)
{
	for (size_t i = 0; i < concat->input_count; i++) {
		const struct tensor *piece = concat->inputs[i];
		struct place place = place_of_piece(concat, i);

		if (!place_equal(&piece->array.extent, &piece->place, &place) &&
		    note_write(ledger, piece, &place, err) < 0)
			return failure(err);
	}
	return note_read(ledger, concat->outputs[0], err);
}

/* A kernel writes while it reads, so what its results displace is gone from its start. */
static int follow_node(struct ledger *ledger, const struct node *node, struct error *err)
{
	const struct tensor *result = node->outputs[0];

	if (node_is_idle(node))
		return 0;
	if (result->overwrites && result->overwrites->address != result->address)
		return fail(err, ERR_FAILED, "it is not where '%s' was", result->overwrites->name);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i])
			evict(ledger, node->outputs[i]->place.root, node->outputs[i]->overwrites);
	for (size_t i = 0; i < node->input_count; i++)
		if (note_read(ledger, node->inputs[i], err) < 0)
			return failure(err);
	if (node->op == &concat_op)
		return follow_pieces(ledger, node, err);
	for (size_t i = 0; i < MAX_OUTPUTS; i++)
		if (node->outputs[i] &&
		    note_write(ledger, node->outputs[i], &node->outputs[i]->place, err) < 0)
			return failure(err);
	return 0;
}

int graph_verify_memory(const struct graph *graph, bool has_addresses, struct error *err)
{
	CLEANUP(ledger_free) struct ledger ledger = { .has_addresses = has_addresses };

	for (size_t i = 0; i < graph->input_count; i++) {
		const struct tensor *input = graph->inputs[i].tensor;

		if (input->role == INPUT && note_write(&ledger, input, &input->place, err) < 0)
			return failure(err);
	}
	FOR_EACH_NODE(node, graph)
		if (follow_node(&ledger, node, err) < 0)
			return fail_in_node(err, node);
	for (size_t i = 0; i < graph->output_count; i++)
		if (note_read(&ledger, graph->outputs[i].tensor, err) < 0)
			return failure(err);
	/* The next iteration needs them again. */
	for (size_t i = 0; i < graph->input_count; i++)
		if (note_read(&ledger, graph->inputs[i].tensor, err) < 0)
			return failure(err);
	return 0;
}
