/* The operators that keep their elements in order, and Shape. */
#include "graph/onnx/lower/lowering.h"
#include "graph/ops/evaluate.h"
#include "graph/ops/view.h"

/* All is kept. Before opset 10, the mask has the data's type. */
static int add_mask(struct lowering *lowering, struct tensor *mask, struct error *err)
{
	struct graph *graph = lowering->graph;
	const struct dtype *type = graph->opset < 10 ? lowering->x->type : BOOLEAN;
	struct node *node = node_new(graph, lowering->node, mask->name, "Expand");
	struct tensor *kept = constant_scalar(graph, "kept", type, 1);

	node_set_op(graph, node, &view_op);
	node_set_inputs(graph, node, &kept, 1);
	node_set_output(node, 0, mask);
	return set_output(node, 0, type, &lowering->x->extent, err);
}

static int is_nonzero(struct lowering *lowering, size_t index, bool usual, struct error *err)
{
	struct tensor *input = node_input(lowering->node, index);

	if (!input)
		return usual;
	if (need_value(lowering, index == 1 ? "ratio" : "training mode", index, err) < 0)
		return failure(err);
	return tensor_elements(input) > 0 && array_real(&input->array, 0) != 0;
}

static int lower_dropout(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	int trains = is_nonzero(lowering, 2, false, err);

	if (trains > 0)
		trains = is_nonzero(lowering, 1, true, err);
	if (trains != 0)
		return trains < 0 ? trains : fail_unsupported(err, "it is in training mode");
	if (node->outputs[1] && add_mask(lowering, STEAL(node->outputs[1]), err) < 0)
		return failure(err);
	return lower_identity(lowering, err);
}

static int lower_flatten(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	size_t axis = from->rank;
	int64_t given = read_integer(lowering, "axis", 1);
	struct extent matrix = { .rank = 2 };

	if (given != (int64_t)from->rank && resolve_axis(given, from->rank, &axis, err) < 0)
		return failure(err);
	matrix.dims[0] = extent_span(from, 0, axis);
	matrix.dims[1] = extent_span(from, axis, from->rank);
	return become_reshape(lowering, &matrix, err);
}

static int lower_reshape(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent asked, extent;
	bool allows_zero = read_flag(lowering, "allowzero", false);
	struct integers sizes;
	int64_t *open = NULL;

	if (need_integers(lowering, "shape", 1, &sizes, err) < 0 ||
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

static int lower_squeeze(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { 0 };
	struct integers axes;

	if (read_axes(lowering, "axes", 1, &axes, err) < 0)
		return failure(err);
	for (size_t axis = 0; axis < from->rank; axis++) {
		if (axes.mask ? !(axes.mask >> axis & 1) : from->dims[axis] != 1)
			extent.dims[extent.rank++] = from->dims[axis];
		else if (from->dims[axis] != 1)
			return fail_input(err, "axis %zu of %s is not of size 1", axis,
					  extent_format(from).string);
	}
	return become_reshape(lowering, &extent, err);
}

static int lower_unsqueeze(struct lowering *lowering, struct error *err)
{
	const struct extent *from = &lowering->x->extent;
	struct extent extent = { 0 };
	struct integers axes;

	if (need_integers(lowering, "axes", 1, &axes, err) < 0)
		return failure(err);
	extent.rank = from->rank + axes.count;
	if (extent.rank > MAX_RANK)
		return fail_input(err, "it asks for %zu axes, and the most is %d", extent.rank,
				  MAX_RANK);
	if (resolve_axes(&axes, extent.rank, err) < 0)
		return failure(err);
	for (size_t axis = 0, next = 0; axis < extent.rank; axis++)
		extent.dims[axis] = axes.mask >> axis & 1 ? 1 : from->dims[next++];
	return become_reshape(lowering, &extent, err);
}

static int64_t clamp_axis(int64_t axis, int64_t rank)
{
	return axis < 0 ? MAX(axis + rank, 0) : MIN(axis, rank);
}

static int lower_shape(struct lowering *lowering, struct error *err)
{
	int64_t rank = (int64_t)lowering->x->extent.rank;
	int64_t start = clamp_axis(read_integer(lowering, "start", 0), rank);
	int64_t end = clamp_axis(read_integer(lowering, "end", rank), rank);
	struct tensor *shape = lowering->node->outputs[0];

	if (set_result(lowering, 1, INT64, &(struct extent){ 1, { MAX(end - start, 0) } }, err) < 0)
		return failure(err);
	shape->array.data = memcpy(graph_alloc(lowering->graph, MAX_RANK, sizeof(int64_t)),
				   lowering->x->extent.dims + start, tensor_bytes(shape));
	node_fold(lowering->graph, lowering->node);
	return 0;
}

const struct onnx_operator reshaping_operators[] = {
	{ "Dropout", lower_dropout, 1, 3, 2, " is_test ratio seed", NULL },
	{ "Flatten", lower_flatten, 1, 1, 1, " axis", NULL },
	{ "Identity", lower_identity, 1, 1, 1, "", NULL },
	{ "Reshape", lower_reshape, 1, 2, 1, " allowzero shape", NULL },
	{ "Shape", lower_shape, 1, 1, 1, " end start", NULL },
	{ "Squeeze", lower_squeeze, 1, 2, 1, " axes", NULL },
	{ "Unsqueeze", lower_unsqueeze, 1, 2, 1, " axes", NULL },
	{ 0 },
};
