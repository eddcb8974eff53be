/* The operators that keep their elements in order, and Shape. */
#include "graph/operators/lowering.h"

static int become_reshape(struct lowering *lowering, const struct extent *extent, struct error *err)
{
	return become(lowering, &reshape_op, 1, lowering->x->type, extent, err);
}

int lower_identity(struct lowering *lowering, struct error *err)
{
	return become_reshape(lowering, &lowering->x->extent, err);
}

/* All is kept. Before opset 10, the mask has the data's type. */
static int add_mask(struct lowering *lowering, struct tensor *mask, struct error *err)
{
	struct graph *graph = lowering->graph;
	struct array one = { .type = graph->opset < 10 ? lowering->x->type : BOOLEAN };
	struct node *node = node_new(graph, lowering->node, mask->name, "Expand");
	void *data = array_allocate(&one, &graph->arena);
	struct tensor *kept = constant_new(graph, "kept", &one);

	if (!node || !kept)
		return fail_memory(err);
	store_integer(one.type, data, 0, 1);
	node->op = &select_op;
	node_set_output(node, 0, mask);
	if (node_set_inputs(graph, node, &kept, 1, err) < 0)
		return failure(err);
	return set_output(node, 0, one.type, &lowering->x->extent, err);
}

static int is_nonzero(struct lowering *lowering, size_t index, bool usual, struct error *err)
{
	struct tensor *input = node_input(lowering->node, index);

	if (!input)
		return usual;
	if (tensor_evaluate(lowering->graph, input, err) < 0)
		return fail_at(err, "whether it is in training mode must be known beforehand");
	return tensor_elements(input) > 0 && array_real(&input->array, 0) != 0;
}

int lower_dropout(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	int trains = is_nonzero(lowering, 2, false, err);

	if (trains > 0)
		trains = is_nonzero(lowering, 1, true, err);
	if (trains != 0)
		return trains < 0 ? trains : fail_input(err, "training mode is not supported");
	if (node->outputs[1] && add_mask(lowering, STEAL(node->outputs[1]), err) < 0)
		return failure(err);
	return lower_identity(lowering, err);
}

int lower_flatten(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	size_t axis = from->rank;
	int64_t given = 1;

	if (read_integer(lowering, "axis", &given, err) < 0 ||
	    (given != (int64_t)from->rank && resolve_axis(given, from->rank, &axis, err) < 0))
		return failure(err);
	return become_reshape(
		lowering,
		&(struct extent){
			2, { extent_span(from, 0, axis), extent_span(from, axis, from->rank) } },
		err);
}

int lower_reshape(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent asked, extent;
	bool allows_zero = false;
	struct integers sizes;
	int64_t *open = NULL;

	if (need_integers(lowering, "shape", 1, &sizes, err) < 0 ||
	    read_flag(lowering, "allowzero", &allows_zero, err) < 0 ||
	    extent_of_integers(&sizes, &asked, err) < 0)
		return failure(err);
	extent = asked;
	for (size_t axis = 0; axis < extent.rank; axis++) {
		if (extent.dims[axis] == 0 && !allows_zero && axis < from->rank)
			extent.dims[axis] = from->dims[axis];
		if (extent.dims[axis] == -1 && !open) {
			open = &extent.dims[axis];
			*open = 1;
		}
	}
	if (extent_check(&extent, err) < 0)
		return failure(err);
	if (open && extent_count(&extent) > 0)
		*open = extent_count(from) / extent_count(&extent);
	if (extent_count(&extent) != extent_count(from))
		return fail_input(err, "'%s' is %s, which cannot become %s",
				  lowering->node->inputs[0]->name, extent_format(from).string,
				  extent_format(&asked).string);
	return become_reshape(lowering, &extent, err);
}

int lower_squeeze(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { 0 };
	struct integers axes;
	unsigned mask;

	if (read_integers(lowering, "axes", 1, &axes, err) < 0 ||
	    resolve_axes(&axes, from->rank, &mask, err) < 0)
		return failure(err);
	for (size_t axis = 0; axis < from->rank; axis++) {
		if (mask ? !(mask >> axis & 1) : from->dims[axis] != 1)
			extent.dims[extent.rank++] = from->dims[axis];
		else if (from->dims[axis] != 1)
			return fail_input(err, "axis %zu of %s is not of size 1", axis,
					  extent_format(from).string);
	}
	return become_reshape(lowering, &extent, err);
}

int lower_unsqueeze(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { 0 };
	struct integers axes;
	unsigned mask;

	if (need_integers(lowering, "axes", 1, &axes, err) < 0)
		return failure(err);
	extent.rank = from->rank + axes.count;
	if (extent.rank > MAX_RANK)
		return fail_input(err, "it asks for %zu axes, and the most is %d", extent.rank,
				  MAX_RANK);
	if (resolve_axes(&axes, extent.rank, &mask, err) < 0)
		return failure(err);
	for (size_t axis = 0, next = 0; axis < extent.rank; axis++)
		extent.dims[axis] = mask >> axis & 1 ? 1 : from->dims[next++];
	return become_reshape(lowering, &extent, err);
}

static int64_t clamp_axis(int64_t axis, int64_t rank)
{
	return axis < 0 ? MAX(axis + rank, 0) : MIN(axis, rank);
}

int lower_shape(struct lowering *lowering, struct error *err)
{
	int64_t rank = (int64_t)lowering->x->extent.rank, start = 0, end = rank;
	struct tensor *shape = lowering->node->outputs[0];
	void *data;

	if (read_integer(lowering, "start", &start, err) < 0 ||
	    read_integer(lowering, "end", &end, err) < 0)
		return failure(err);
	start = clamp_axis(start, rank);
	shape->array =
		(struct array){ INT64, { 1, { MAX(clamp_axis(end, rank) - start, 0) } }, NULL };
	data = array_allocate(&shape->array, &lowering->graph->arena);
	if (!data)
		return fail_memory(err);
	memcpy(data, lowering->x->extent.dims + start, tensor_bytes(shape));
	shape->has_extent = true;
	node_fold(lowering->graph, lowering->node);
	return 0;
}
