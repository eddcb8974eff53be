#include "graph/ops/pool.h"

#include <math.h>

struct pooled {
	double value;
	int64_t index;
};

/* How an index into one channel is counted. */
static struct strides index_strides(const struct pool_params *params, const struct extent *sizes)
{
	return params->has_column_major_indices
		       ? (struct strides){ { 1, sizes->dims[0], sizes->dims[0] * sizes->dims[1] } }
		       : strides_row_major(sizes);
}

static struct pooled pool_window(const struct pool_params *params, const struct array *channel,
				 const int64_t *at)
{
	const struct window *window = &params->window;
	const struct extent taps = window_extent(window), *sizes = &channel->extent;
	const struct strides strides = strides_row_major(sizes),
			     counting = index_strides(params, sizes);
	struct pooled pooled = { params->averages ? 0 : -INFINITY, -1 };
	int64_t tap[SPATIAL_AXES] = { 0 }, from[SPATIAL_AXES], counted = 0;

	for (int64_t i = extent_count(&taps); i > 0; i--, index_advance(tap, &taps)) {
		bool is_inside = true, is_in_padding = true;
		double value;

		for (size_t axis = 0; axis < SPATIAL_AXES; axis++) {
			from[axis] = window_position(window, axis, at[axis], tap[axis]);
			is_inside &= from[axis] >= 0 && from[axis] < sizes->dims[axis];
			is_in_padding &= from[axis] < sizes->dims[axis] + window->after[axis];
		}
		counted += params->counts_padding ? is_in_padding : is_inside;
		if (!is_inside)
			continue;
		value = array_real(channel, index_offset(from, SPATIAL_AXES, &strides));
		if (params->averages)
			pooled.value += value;
		else if (pooled.index < 0 || value > pooled.value ||
			 (isnan(value) && !isnan(pooled.value)))
			pooled = (struct pooled){ value,
						  index_offset(from, SPATIAL_AXES, &counting) };
	}
	pooled.value /= params->averages && !params->only_sums ? (double)MAX(counted, 1) : 1;
	return pooled;
}

static void evaluate_pool(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct extent positions = spatial_extent(&node->outputs[0]->array.extent);
	struct array channel = { inputs->type, spatial_extent(&inputs->extent), NULL };
	int64_t at[SPATIAL_AXES] = { 0 }, count = tensor_elements(node->outputs[0]);

	for (int64_t i = 0; i < count; i++, index_advance(at, &positions)) {
		int64_t first = i / extent_count(&positions) * extent_count(&channel.extent);
		struct pooled pooled;

		channel.data =
			(const char *)inputs->data + first * (int64_t)element_bytes(inputs->type);
		pooled = pool_window(node->params, &channel, at);
		store_real(inputs->type, outputs[0], i, pooled.value);
		if (node->outputs[1])
			((int64_t *)outputs[1])[i] = first + MAX(pooled.index, 0);
	}
}

static void emit_indices(const struct node *node, struct kernel *kernel)
{
	const struct extent *extent = &node->inputs[0]->array.extent;
	const struct extent sizes = spatial_extent(extent);
	const struct strides counting = index_strides(node->params, &sizes);
	const struct strides whole = strides_row_major(extent);

	kernel_write(kernel, "indices", node->outputs[1]);
	kernel_define_index(kernel, "FIRST_INDEX", 0,
			    &(struct strides){ { whole.of[0], whole.of[1] } });
	for (size_t i = 0; i < SPATIAL_AXES; i++)
		kernel_define_size(kernel, counting.of[i], "INDEX_STEP_%zu", i);
}

static void emit_pool(const struct node *node, struct kernel *kernel)
{
	const struct pool_params *params = node->params;
	const struct tensor *input = node->inputs[0];
	const int64_t *strides = input->layout.strides.of;

	kernel_start_window(kernel, "pool.h", node, &params->window);
	if (kernel_column_axis(kernel) < 2)
		kernel->lanes = SUM_LANES;
	kernel_read(kernel, "x", input, &(struct strides){ { strides[0], strides[1] } });
	kernel_define(kernel, "NUMBER_TYPE %s", input->array.type == FLOAT64 ? "double" : "float");
	kernel_define(kernel, "IS_REAL %d", is_real(input->array.type));
	kernel_define(kernel, "AVERAGES %d", params->averages);
	kernel_define(kernel, "DIVIDES %d", params->averages && !params->only_sums);
	kernel_define(kernel, "COUNTS_PADDING %d", params->counts_padding);
	if (node->outputs[1])
		emit_indices(node, kernel);
}

static enum rounding rounding_of(const struct node *node)
{
	const struct pool_params *params = node->params;

	if (node->outputs[1] && node->outputs[1]->uses > 0)
		return JUMPS;
	return params->averages ? ROUNDS_A_SUM : PASSES_CHANGE_ON;
}

const struct op pool_op = {
	.name = "Pool",
	.params_size = sizeof(struct pool_params),
	.evaluate = evaluate_pool,
	.emit = emit_pool,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = node_keeps_type,
	.rounding = rounding_of,
};
