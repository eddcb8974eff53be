/* The operators that read at indices. */
#include "graph/onnx/lower/gathers.h"

#include "base/memory.h"
#include "graph/ops/gather.h"
#include "graph/ops/pick.h"

static bool are_indices(struct lowering *l, const struct tensor *indices)
{
	return require(l, indices->array.type == INT32 || indices->array.type == INT64,
		       "'%s' is %s, and must be int64", indices->name, indices->array.type->name);
}

struct tensor *gathered(struct lowering *l, struct tensor *x, size_t axis, struct tensor *indices)
{
	struct gather_params *params;
	struct extent extent = { 0 };

	if (!are_indices(l, indices) ||
	    !require(l, axis < rank_of(x) && rank_of(x) + rank_of(indices) <= MAX_RANK + 1,
		     "%s cannot be picked from by %s", tensor_format(x).string,
		     tensor_format(indices).string) ||
	    !require(l, size_of(x, axis) > 0 || tensor_elements(indices) == 0,
		     "it picks from an empty axis"))
		return x;
	for (size_t i = 0; i < rank_of(x); i++) {
		for (size_t j = 0; i == axis && j < rank_of(indices); j++)
			extent.dims[extent.rank++] = size_of(indices, j);
		if (i != axis)
			extent.dims[extent.rank++] = size_of(x, i);
	}
	x = operation(l, &gather_op, &params, x->array.type, extent, TENSORS(x, indices));
	params->axis = axis;
	return x;
}

struct extent picked_extent(struct lowering *l, const struct tensor *x, size_t axis,
			    const struct tensor *indices)
{
	size_t end = axis + (size_t)size_of(indices, rank_of(x));
	bool fits = rank_of(indices) == rank_of(x) + 1 && end > axis && end <= rank_of(x);
	struct extent extent = x->array.extent;

	for (size_t i = 0; fits && i < extent.rank; i++) {
		if (i >= axis && i < end)
			extent.dims[i] = i == axis ? size_of(indices, i) : 1;
		fits = size_of(indices, i) == extent.dims[i] || size_of(indices, i) == 1;
	}
	if (are_indices(l, indices) &&
	    require(l, fits, "its indices do not fit %s", tensor_format(x).string))
		require(l, extent_span(&x->array.extent, axis, end) > 0 || extent.dims[axis] == 0,
			"it picks from an empty axis");
	return extent;
}

static struct tensor *picked_by_lists(struct lowering *l, struct tensor *x, size_t axis,
				      struct tensor *indices)
{
	struct pick_params *params;

	x = operation(l, &pick_op, &params, x->array.type, picked_extent(l, x, axis, indices),
		      TENSORS(x, indices));
	params->axis = axis;
	return x;
}

struct tensor *picked(struct lowering *l, struct tensor *x, size_t axis, struct tensor *indices)
{
	return picked_by_lists(l, x, axis, extended(l, indices, 1));
}

struct tensor *listed_indices(struct lowering *l, const struct tensor *x, struct tensor *indices,
			      size_t batch_axes, struct extent *extent)
{
	size_t last = rank_of(indices) - 1, end = batch_axes + (size_t)size_of(indices, last);
	struct extent lists = indices->array.extent;

	*extent = lists;
	if (!require(l,
		     batch_axes < rank_of(indices) && end > batch_axes && end <= rank_of(x) &&
			     rank_of(x) < MAX_RANK && last + rank_of(x) - end <= MAX_RANK,
		     "the indices %s do not fit %s", tensor_format(indices).string,
		     tensor_format(x).string))
		return indices;
	extent->rank = last;
	for (size_t axis = end; axis < rank_of(x); axis++)
		extent->dims[extent->rank++] = size_of(x, axis);
	for (size_t axis = 0; axis < batch_axes; axis++)
		extent->dims[axis] = size_of(x, axis);
	lists.rank = batch_axes;
	lists.dims[lists.rank++] = extent_span(&indices->array.extent, batch_axes, last);
	while (lists.rank < rank_of(x))
		lists.dims[lists.rank++] = 1;
	lists.dims[lists.rank++] = size_of(indices, last);
	return reshaped(l, indices, lists);
}

static int lower_gather(struct lowering *l, struct error *err)
{
	size_t axis;

	if (read_axis(l, 0, &axis, err) < 0)
		return failure(err);
	return become(l, gathered(l, input_of(l, 0), axis, input_of(l, 1)), err);
}

static int lower_gather_elements(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *indices = input_of(l, 1);
	size_t axis;

	if (read_axis(l, 0, &axis, err) < 0 || need_rank(indices, rank_of(x), rank_of(x), err) < 0)
		return failure(err);
	for (size_t i = 0; i < rank_of(indices); i++)
		if (i != axis)
			x = sliced(l, x, i, 0, size_of(indices, i));
	return become(l, picked(l, x, axis, indices), err);
}

static int lower_gather_nd(struct lowering *l, struct error *err)
{
	size_t batch_axes = (size_t)read_integer(l, "batch_dims", 0);
	struct extent extent;
	struct tensor *x = input_of(l, 0);
	struct tensor *indices = listed_indices(l, x, input_of(l, 1), batch_axes, &extent);

	return become(l, reshaped(l, picked_by_lists(l, x, batch_axes, indices), extent), err);
}

static int lower_reverse_sequence(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *times, *lengths, *mirrored;
	int64_t time = read_integer(l, "time_axis", 0), batch = read_integer(l, "batch_axis", 1);

	if (need_rank(x, 2, MAX_RANK, err) < 0)
		return failure(err);
	if (!(time == 0 && batch == 1) && !(time == 1 && batch == 0))
		return fail_input(err, "its time_axis and batch_axis must be 0 and 1");
	times = positions(l, size_of(x, (size_t)time), rank_of(x) - 1 - (size_t)time);
	lengths = reshaped(l, input_of(l, 1), EXTENT(size_of(x, (size_t)batch)));
	lengths = extended(l, lengths, rank_of(x) - 1 - (size_t)batch);
	mirrored = apply(l, &fn_sub, with_number(l, &fn_sub, lengths, 1), times);
	times = apply(l, &fn_where, apply(l, &fn_less, times, lengths), mirrored, times);
	return become(l, picked(l, x, (size_t)time, times), err);
}

/* Of each element of a known @array that is not 0, a column of its coordinates in @extent. */
static int find_nonzero(struct lowering *l, const struct array *array, const struct extent *extent,
			struct tensor **out, struct error *err)
{
	struct array found = { INT64, EXTENT((int64_t)extent->rank, 0), NULL };
	int64_t *count = &found.extent.dims[1], at[MAX_RANK] = { 0 }, *data;

	for (int64_t i = 0; i < extent_count(extent); i++)
		*count += array_real(array, i) != 0;
	data = array_allocate(&found, &l->graph->arena);
	if (!data)
		return fail_memory(err);
	for (int64_t i = 0; i < extent_count(extent); i++, index_advance(at, extent)) {
		if (array_real(array, i) == 0)
			continue;
		for (size_t axis = 0; axis < extent->rank; axis++)
			data[(int64_t)axis * *count] = at[axis];
		data++;
	}
	*out = constant_new(l->graph, "nonzero", &found);
	return 0;
}

static bool depends_on_inputs(const struct lowering *l, const struct tensor *tensor)
{
	autofree bool *varies = xcalloc(l->graph->tensor_count, sizeof(*varies));

	for (const struct node *node = l->graph->first; node != l->node; node = node->next) {
		bool node_varies = !node->op;

		for (size_t i = 0; i < node->input_count; i++)
			node_varies |= node->inputs[i] && (node->inputs[i]->role == INPUT ||
							   varies[node->inputs[i]->id]);
		for (size_t i = 0; i < MAX_OUTPUTS; i++)
			if (node->outputs[i])
				varies[node->outputs[i]->id] = node_varies;
	}
	return tensor->role == INPUT || varies[tensor->id];
}

/* A given input will not do: all that leads here would be worked out now, and then never run. */
static int need_constant(struct lowering *l, size_t input, struct error *err)
{
	if (depends_on_inputs(l, input_of(l, input)))
		return fail_unsupported(err, SHAPED_BY_DATA);
	return need_value(l, "input", input, err);
}

static int lower_nonzero(struct lowering *l, struct error *err)
{
	struct tensor *found;

	if (need_constant(l, 0, err) < 0 || find_nonzero(l, l->x, &l->x->extent, &found, err) < 0)
		return failure(err);
	return become(l, found, err);
}

static int lower_compress(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *condition = input_of(l, 1), *kept;
	size_t axis = 0;

	if (!find_attribute(l, "axis", ATTRIBUTE_INTEGER))
		x = merged(l, x, 0, rank_of(x));
	else if (read_axis(l, 0, &axis, err) < 0)
		return failure(err);
	if ((condition->role == INPUT ? need_value(l, "condition", 1, err)
				      : need_constant(l, 1, err)) < 0 ||
	    find_nonzero(l, &condition->array, &EXTENT(tensor_elements(condition)), &kept, err) < 0)
		return failure(err);
	return become(l, gathered(l, x, axis, squeezed(l, kept, 1)), err);
}

const struct onnx_operator gathers_operators[] = {
	{ "Compress", lower_compress, 2, 2, 1, " axis", NULL },
	{ "Gather", lower_gather, 2, 2, 1, " axis", NULL },
	{ "GatherElements", lower_gather_elements, 2, 2, 1, " axis", NULL },
	{ "GatherND", lower_gather_nd, 2, 2, 1, " batch_dims", NULL },
	{ "NonZero", lower_nonzero, 1, 1, 1, "", NULL },
	{ "ReverseSequence", lower_reverse_sequence, 2, 2, 1, " batch_axis time_axis", NULL },
	{ 0 },
};
