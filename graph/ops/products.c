/*
 * Convolutions and matrix products. The kernels here are for what the built-in tasks do not take:
 * volumes, integers, and sums of nothing.
 */
#include <inttypes.h>

#include "graph/ops/window.h"

static float finish(const struct node *node, const struct array *inputs, double sum, int64_t filter,
		    int64_t index)
{
	const struct settings *settings = &node->settings;

	if (node->inputs[PRODUCT_BIAS])
		sum += array_float(&inputs[PRODUCT_BIAS], filter);
	if (node->inputs[PRODUCT_RESIDUAL])
		sum += array_float(&inputs[PRODUCT_RESIDUAL], index);
	if (settings->activation == ACTIVATION_RELU && sum < 0)
		sum = 0;
	if (settings->activation == ACTIVATION_CLIP)
		sum = sum < settings->low    ? settings->low
		      : sum > settings->high ? settings->high
					     : sum;
	return (float)sum;
}

struct sliding {
	const struct window *window;
	const struct array *x;
	struct extent sizes, positions;
	double *sums; /* for each position */
};

/* Adds one tap of one channel, which starts at element @first of x, to all the sums. */
static void add_tap(const struct sliding *sliding, int64_t first, const int64_t *tap, double weight)
{
	const struct window *window = sliding->window;
	const int64_t *sizes = sliding->sizes.dims, *positions = sliding->positions.dims;
	double *sums = sliding->sums;

	for (int64_t line = 0; line < positions[0] * positions[1]; line++, sums += positions[2]) {
		int64_t layer = window_position(window, 0, line / positions[1], tap[0]);
		int64_t row = window_position(window, 1, line % positions[1], tap[1]);
		int64_t column = window_position(window, 2, 0, tap[2]);
		int64_t start = first + (layer * sizes[1] + row) * sizes[2];
		bool has_row = layer >= 0 && layer < sizes[0] && row >= 0 && row < sizes[1];

		for (int64_t i = 0; i < positions[2]; i++, column += window->stride[2])
			sums[i] += weight * (has_row && column >= 0 && column < sizes[2]
						     ? array_float(sliding->x, start + column)
						     : 0);
	}
}

static int evaluate_conv(const struct node *node, const struct array *inputs, void *const *outputs,
			 struct error *err)
{
	const struct array *x = &inputs[PRODUCT_DATA], *w = &inputs[PRODUCT_WEIGHTS];
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct extent taps = window_extent(&node->settings.window);
	int64_t filters = extent->dims[1], channels = w->extent.dims[1];
	int64_t area = extent_span(extent, 2, extent->rank), depth = channels * extent_count(&taps);
	autofree double *sums = malloc((size_t)area * sizeof(*sums));
	const struct sliding sliding = { &node->settings.window, x, spatial_extent(&x->extent),
					 spatial_extent(extent), sums };

	if (!sums)
		return fail_memory(err);
	for (int64_t plane = 0; plane < extent->dims[0] * filters; plane++) {
		int64_t filter = plane % filters, tap[SPATIAL_AXES] = { 0 };
		int64_t first_channel = plane / (filters / node->settings.groups) * channels;

		memset(sums, 0, (size_t)area * sizeof(*sums));
		for (int64_t i = 0; i < depth; i++, index_advance(tap, &taps))
			add_tap(&sliding,
				(first_channel + i / extent_count(&taps)) *
					extent_count(&sliding.sizes),
				tap, array_float(w, filter * depth + i));
		for (int64_t i = 0; i < area; i++)
			((float *)outputs[0])[plane * area + i] =
				finish(node, inputs, sums[i], filter, plane * area + i);
	}
	return 0;
}

static void emit_conv(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct tensor *x = node->inputs[PRODUCT_DATA], *w = node->inputs[PRODUCT_WEIGHTS];
	const struct tensor *bias = node->inputs[PRODUCT_BIAS];
	const struct strides filter = strides_of_axis(1);

	(void)part;
	kernel_start_window(kernel, "convolve.h", node);
	kernel->cost *= 10 * (double)w->array.extent.dims[1];
	kernel_read(kernel, "x", x, &(struct strides){ { x->place.strides.of[0] } });
	kernel_read(kernel, "w", w, &(struct strides){ { 0, w->place.strides.of[0] } });
	if (bias)
		kernel_read(kernel, "bias", bias,
			    &(struct strides){ { 0, bias->place.strides.of[0] } });
	kernel_define_steps(kernel, "W", &w->array.extent, &w->place.strides);
	kernel_define_index(kernel, "FILTER", 0, &filter);
	kernel_define(kernel, "GROUP_FILTERS %" PRId64,
		      w->array.extent.dims[0] / node->settings.groups);
	kernel_define(kernel, "GROUP_CHANNELS %" PRId64, w->array.extent.dims[1]);
	kernel_define(kernel, "X_CHANNEL_STEP (%" PRId64 ")", x->place.strides.of[1]);
	kernel_define(kernel, "W_CHANNEL_STEP (%" PRId64 ")", w->place.strides.of[1]);
}

/* How a factor is walked: along the result's axes, and along the sum. */
struct factor {
	struct strides strides;
	int64_t step, depth;
};

static struct factor factor_of(const struct node *node, size_t index, const struct strides *strides)
{
	const struct extent *extent = &node->inputs[index]->array.extent;
	bool is_b = index == PRODUCT_WEIGHTS;
	bool is_turned = is_b ? node->settings.transposes_b : node->settings.transposes_a;
	size_t summed = extent->rank - 1 - (is_b != is_turned),
	       kept = extent->rank - 1 - (is_b == is_turned);
	struct factor factor = { .step = strides->of[summed], .depth = extent->dims[summed] };

	for (size_t axis = 0; axis + 2 < extent->rank; axis++)
		factor.strides.of[axis] = strides->of[axis];
	factor.strides.of[node->outputs[0]->array.extent.rank - 2 + is_b] = strides->of[kept];
	return factor;
}

static int evaluate_matmul(const struct node *node, const struct array *inputs,
			   void *const *outputs, struct error *err)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct strides dense[] = { strides_row_major(&inputs[0].extent),
					 strides_row_major(&inputs[1].extent) };
	const struct factor a = factor_of(node, 0, &dense[0]), b = factor_of(node, 1, &dense[1]);
	int64_t at[MAX_RANK] = { 0 }, count = extent_count(extent);

	(void)err;
	for (int64_t i = 0; i < count; i++, index_advance(at, extent)) {
		int64_t in_a = index_offset(at, extent->rank, &a.strides);
		int64_t in_b = index_offset(at, extent->rank, &b.strides);
		uint64_t whole = 0;
		double sum = 0;

		for (int64_t p = 0; p < a.depth; p++, in_a += a.step, in_b += b.step) {
			if (inputs->type == FLOAT32)
				sum += (double)array_float(&inputs[0], in_a) *
				       array_float(&inputs[1], in_b);
			else
				whole += (uint64_t)array_integer(&inputs[0], in_a) *
					 (uint64_t)array_integer(&inputs[1], in_b);
		}
		if (inputs->type == FLOAT32)
			((float *)outputs[0])[i] =
				finish(node, inputs, sum, at[extent->rank - 1], i);
		else
			store_integer(inputs->type, outputs[0], i, (int64_t)whole);
	}
	return 0;
}

static void emit_matmul(const struct node *node, size_t part, struct kernel *kernel)
{
	const struct tensor *result = node->outputs[0];
	const struct factor a = factor_of(node, 0, &node->inputs[0]->place.strides);
	const struct factor b = factor_of(node, 1, &node->inputs[1]->place.strides);

	(void)part;
	kernel_start(kernel, "multiply.h", &result->array.extent,
		     (struct strides[]){ result->place.strides, a.strides, b.strides }, 3);
	kernel->lanes = SUM_LANES;
	kernel->cost = (double)a.depth;
	kernel_write(kernel, "y", result);
	kernel_read(kernel, "a", node->inputs[0], &a.strides);
	kernel_read(kernel, "b", node->inputs[1], &b.strides);
	kernel_define(kernel, "DEPTH %" PRId64, a.depth);
	kernel_define(kernel, "A_STEP (%" PRId64 ")", a.step);
	kernel_define(kernel, "B_STEP (%" PRId64 ")", b.step);
}

const struct op conv_op = { "Conv", true, evaluate_conv, emit_conv };
const struct op matmul_op = { "MatMul", true, evaluate_matmul, emit_matmul };
