#include "graph/ops/pick.h"

#include "graph/ops/map.h"
#include "graph/ops/runs.h"

enum input {
	DATA,
	INDICES,
	UPDATES,
};

static struct indexing indexing_of(const struct node *node)
{
	const struct pick_params *params = node->params;
	const struct extent *indices = &node->inputs[INDICES]->array.extent;

	return (struct indexing){ INDICES, node->inputs[DATA]->array.extent.dims + params->axis,
				  (size_t)indices->dims[indices->rank - 1] };
}

/* With 0 for the indexed axes. */
static struct strides unindexed(const struct node *node, struct strides strides)
{
	const struct pick_params *params = node->params;

	for (size_t i = 0; i < indexing_of(node).count; i++)
		strides.of[params->axis + i] = 0;
	return strides;
}

static struct strides spread_indices(const struct node *node, const struct strides *strides)
{
	const struct extent *extent = &node->inputs[INDICES]->array.extent;

	return strides_broadcast(extent, strides, extent);
}

/* Where in the data the listed element at the coordinates @at lies. */
static int64_t place_of(const struct node *node, const struct array *inputs, const int64_t *at)
{
	const struct pick_params *params = node->params;
	const struct indexing indexing = indexing_of(node);
	const struct strides data = strides_row_major(&inputs[DATA].extent);
	const struct strides dense = strides_row_major(&inputs[INDICES].extent);
	const struct strides others = unindexed(node, data), indices = spread_indices(node, &dense);
	size_t rank = inputs[DATA].extent.rank;
	int64_t place = index_offset(at, rank, &others), first = index_offset(at, rank, &indices);

	for (size_t i = 0; i < indexing.count; i++) {
		int64_t index = array_integer(&inputs[INDICES], first + (int64_t)i);

		place +=
			(index < 0 ? index + indexing.sizes[i] : index) * data.of[params->axis + i];
	}
	return place;
}

static void evaluate_pick(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	int64_t at[MAX_RANK] = { 0 };

	for (int64_t i = 0; i < extent_count(extent); i++, index_advance(at, extent))
		dtype_store(
			inputs->type, outputs[0], (size_t)i,
			dtype_load(inputs->type, inputs->data, (size_t)place_of(node, inputs, at)));
}

static void evaluate_scatter(const struct node *node, const struct array *inputs,
			     void *const *outputs)
{
	const struct pick_params *params = node->params;
	const struct extent *extent = &inputs[UPDATES].extent;
	const struct array result = { .type = inputs->type, .data = outputs[0] };
	int64_t at[MAX_RANK] = { 0 };

	memcpy(outputs[0], inputs->data, array_bytes(inputs));
	for (int64_t i = 0; i < extent_count(extent); i++, index_advance(at, extent)) {
		int64_t place = place_of(node, inputs, at);
		const struct scalar pair[] = { scalar_at(&result, place),
					       scalar_at(&inputs[UPDATES], i) };

		scalar_store(result.type, outputs[0], place,
			     function_value(params->combine, result.type, pair));
	}
}

/* Adds what kernels/operators/indices.h needs to find an element of @indexed. */
static void add_indices(const struct node *node, struct kernel *kernel,
			const struct strides *strides, const struct tensor *indexed)
{
	const struct pick_params *params = node->params;
	const struct tensor *indices = node->inputs[INDICES];
	const struct indexing indexing = indexing_of(node);
	autotext axes = { 0 };

	kernel_read(kernel, "indices", indices, strides);
	kernel_add_operand(kernel, "fault", INT32, &(struct layout){ 0 }, true);
	kernel_define_size(kernel, indices->layout.strides.of[indexed->array.extent.rank],
			   "INDEX_STEP");
	for (size_t i = 0; i < indexing.count; i++) {
		kernel_define_size(kernel, indexing.sizes[i], "SIZE_%zu", i);
		kernel_define_size(kernel, indexed->layout.strides.of[params->axis + i], "STEP_%zu",
				   i);
		text_printf(&axes, " each(%zu, SIZE_%zu, STEP_%zu)", i, i, i);
	}
	kernel_define(kernel, "INDEXED_AXES(each)%s", text_string(&axes));
}

static void emit_pick(const struct node *node, struct kernel *kernel)
{
	const struct tensor *x = node->inputs[DATA], *y = node->outputs[0];
	const struct strides strides[] = {
		y->layout.strides,
		unindexed(node, x->layout.strides),
		spread_indices(node, &node->inputs[INDICES]->layout.strides),
	};

	kernel_start(kernel, "pick.h", &y->array.extent, strides, ARRAY_SIZE(strides));
	kernel->lanes = MAP_LANES;
	kernel->cost = 2;
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	add_indices(node, kernel, &strides[2], x);
}

static void emit_scatter(const struct node *node, struct kernel *kernel)
{
	const struct pick_params *params = node->params;
	const struct tensor *x = node->inputs[DATA], *y = node->outputs[0];
	const struct tensor *updates = node->inputs[UPDATES];
	const struct strides strides[] = {
		y->layout.strides,
		x->layout.strides,
		spread_indices(node, &node->inputs[INDICES]->layout.strides),
		updates->layout.strides,
	};
	size_t axis = params->axis;
	struct extent starts;
	const struct element_run run =
		first_run(&x->array.extent, ((1U << indexing_of(node).count) - 1) << axis, &starts);

	kernel_start(kernel, "scatter.h", &starts, strides, ARRAY_SIZE(strides));
	if (strides->of[kernel_column_axis(kernel) % MAX_RANK] == 1)
		kernel->lanes = MAP_LANES;
	kernel->cost = (double)(run.length + 2 * updates->array.extent.dims[axis]);
	kernel_write(kernel, "y", y);
	kernel_read(kernel, "x", x, &strides[1]);
	kernel_read(kernel, "updates", updates, &strides[3]);
	add_indices(node, kernel, &strides[2], y);
	kernel_define_along(kernel, "y", &run, &strides[0]);
	kernel_define_along(kernel, "x", &run, &strides[1]);
	kernel_define_size(kernel, run.length, "LENGTH");
	kernel_define_size(kernel, updates->array.extent.dims[axis], "UPDATE_COUNT");
	kernel_define_size(kernel, strides[2].of[axis], "INDICES_STEP");
	kernel_define_size(kernel, strides[3].of[axis], "UPDATES_STEP");
	kernel_define_function(kernel, "COMBINE", 2, params->combine, y->array.type);
}

const struct op pick_op = {
	.name = "Pick",
	.params_size = sizeof(struct pick_params),
	.evaluate = evaluate_pick,
	.emit = emit_pick,
	.is_pure = true,
	.is_sound = node_keeps_type,
	.indexing = indexing_of,
};

const struct op scatter_op = {
	.name = "Scatter",
	.params_size = sizeof(struct pick_params),
	.evaluate = evaluate_scatter,
	.emit = emit_scatter,
	.is_pure = true,
	.is_sound = node_keeps_shape,
	.indexing = indexing_of,
};
