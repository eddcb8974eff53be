#include "graph/ops/conv.h"

#include <inttypes.h>

/* Worked out together, along one line of the result. A model sets its length, so it is cut up. */
#define MAX_SUMS 512

/* Adds all products to @count @sums, from the position @at on in one @plane of the result. */
static void add_products(const struct node *node, const struct array *inputs, int64_t plane,
			 const int64_t *at, double *sums, int64_t count)
{
	const struct conv_params *params = node->params;
	const struct array *x = &inputs[PRODUCT_DATA], *w = &inputs[PRODUCT_WEIGHTS];
	const struct window *window = &params->window;
	const struct extent sizes = spatial_extent(&x->extent), taps = window_extent(window);
	int64_t filters = w->extent.dims[0], channels = w->extent.dims[1];
	int64_t tap_count = extent_count(&taps), depth = channels * tap_count;
	int64_t first_channel = plane / (filters / params->groups) * channels;
	int64_t first_weight = plane % filters * depth, tap[SPATIAL_AXES] = { 0 };

	for (int64_t i = 0; i < depth; i++, index_advance(tap, &taps)) {
		int64_t layer = window_position(window, 0, at[0], tap[0]);
		int64_t row = window_position(window, 1, at[1], tap[1]);
		int64_t column = window_position(window, 2, at[2], tap[2]);
		int64_t channel = first_channel + i / tap_count, width = sizes.dims[2];
		int64_t line = (channel * sizes.dims[0] + layer) * sizes.dims[1] + row;
		bool has_line =
			layer >= 0 && layer < sizes.dims[0] && row >= 0 && row < sizes.dims[1];
		double weight = product_weight(node, inputs, first_weight + i, plane % filters);

		for (int64_t j = 0; j < count; j++, column += window->stride[2])
			sums[j] += weight *
				   (has_line && column >= 0 && column < width
					    ? product_data(node, inputs, line * width + column)
					    : 0);
	}
}

static void evaluate_conv(const struct node *node, const struct array *inputs, void *const *outputs)
{
	const struct extent *extent = &node->outputs[0]->array.extent;
	const struct extent positions = spatial_extent(extent);
	int64_t height = positions.dims[1], width = positions.dims[2];
	double sums[MAX_SUMS];

	for (int64_t first = 0, count; first < extent_count(extent); first += count) {
		int64_t plane = first / extent_count(&positions), line = first / width;
		const int64_t at[] = { line / height % positions.dims[0], line % height,
				       first % width };

		count = MIN(width - at[2], MAX_SUMS);
		memset(sums, 0, (size_t)count * sizeof(*sums));
		add_products(node, inputs, plane, at, sums, count);
		for (int64_t i = 0; i < count; i++)
			store_real(node->outputs[0]->array.type, outputs[0], first + i,
				   product_finish(node, inputs, sums[i], plane % extent->dims[1],
						  first + i));
	}
}

static void emit_conv(const struct node *node, struct kernel *kernel)
{
	const struct conv_params *params = node->params;
	const struct tensor *x = node->inputs[PRODUCT_DATA], *w = node->inputs[PRODUCT_WEIGHTS];
	const struct tensor *bias = node->inputs[PRODUCT_BIAS];
	const struct strides filter = strides_of_axis(1);

	kernel_start_window(kernel, "convolve.h", node, &params->window);
	kernel->cost *= 10 * (double)w->array.extent.dims[1];
	kernel_read(kernel, "x", x, &(struct strides){ { x->layout.strides.of[0] } });
	kernel_read(kernel, "w", w, &(struct strides){ { 0, w->layout.strides.of[0] } });
	if (bias)
		kernel_read(kernel, "bias", bias,
			    &(struct strides){ { 0, bias->layout.strides.of[0] } });
	kernel_define_steps(kernel, "W", &w->array.extent, &w->layout.strides);
	kernel_define_index(kernel, "FILTER", 0, &filter);
	kernel_define_size(kernel, w->array.extent.dims[0] / params->groups, "GROUP_FILTERS");
	kernel_define_size(kernel, w->array.extent.dims[1], "GROUP_CHANNELS");
	kernel_define_size(kernel, x->layout.strides.of[1], "X_CHANNEL_STEP");
	kernel_define_size(kernel, w->layout.strides.of[1], "W_CHANNEL_STEP");
}

static json_t *shape_of(const struct node *node, const struct task *task)
{
	const struct conv_params *params = node->params;
	const int64_t *x = node->inputs[PRODUCT_DATA]->array.extent.dims;
	const struct window *window = &params->window;
	const struct {
		const char *name;
		int64_t value;
	} sizes[] = {
		{ "n", x[0] },
		{ "h", x[2] },
		{ "w", x[3] },
		{ "c", x[1] },
		{ "k", node->outputs[0]->array.extent.dims[1] },
		{ "r", window->size[1] },
		{ "s", window->size[2] },
		{ "groups", params->groups },
		{ "stride_h", window->stride[1] },
		{ "stride_w", window->stride[2] },
		{ "dilation_h", window->dilation[1] },
		{ "dilation_w", window->dilation[2] },
		{ "pad_top", window->before[1] },
		{ "pad_left", window->before[2] },
		{ "pad_bottom", window->after[1] },
		{ "pad_right", window->after[2] },
	};
	json_t *shape = json_object();

	(void)task;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		json_object_set_new(shape, sizes[i].name, json_integer(sizes[i].value));
	return product_shape(node, shape);
}

static void add_image_macros(const struct node *node, bool is_host, struct text *source)
{
	const struct tensor *x = node->inputs[PRODUCT_DATA], *y = node->outputs[0];

	if (pixel_pitch(x) != x->array.extent.dims[1])
		text_printf(source, "#define X_PITCH ((offset)%" PRId64 ")\n", pixel_pitch(x));
	if (pixel_pitch(y) != y->array.extent.dims[1])
		text_printf(source, "#define Y_PITCH ((offset)%" PRId64 ")\n", pixel_pitch(y));
	if (!is_host && (x->layout.root != x || y->layout.root != y))
		text_printf(
			source,
			"#define X_START %" PRId64 "\n#define Y_START %" PRId64
			"\n#define WIDEST_PITCH %" PRId64 "\n",
			x->layout.offset, y->layout.offset,
			MAX(tensor_elements(x->layout.root) / extent_span(&x->array.extent, 2, 4),
			    tensor_elements(y->layout.root) / extent_span(&y->array.extent, 2, 4)) +
				1);
}

static bool offers_winograd(const struct node *node)
{
	const struct conv_params *params = node->params;
	const struct window *window = &params->window;

	for (size_t axis = 1; axis < SPATIAL_AXES; axis++)
		if (window->size[axis] != 3 || window->stride[axis] != 1 ||
		    window->dilation[axis] != 1)
			return false;
	return true;
}

static const struct op_task conv2d_task = {
	.name = "conv2d",
	.inputs = (const struct task_argument[]){ { "x", CHANNELS_LAST },
						  { "weights", ROW_MAJOR },
						  { "bias", ROW_MAJOR },
						  { "residual", LIKE_RESULT } },
	.result = { "y", CHANNELS_LAST },
	.shape = shape_of,
	.add_macros = add_image_macros,
	.workspace_changes_rounding = offers_winograd,
};

static const struct op_task qconv2d_task = {
	.name = "qconv2d",
	.inputs = (const struct task_argument[]){ { "x", CHANNELS_LAST },
						  { "weights", ROW_MAJOR },
						  { "bias", ROW_MAJOR },
						  { "residual", LIKE_RESULT },
						  QUANTISED_ARGUMENTS },
	.result = { "y", CHANNELS_LAST },
	.shape = shape_of,
	.add_macros = add_image_macros,
	.takes_open_sizes = true,
};

static const struct op_task *task_of(const struct node *node)
{
	const struct array *x = &node->inputs[PRODUCT_DATA]->array;

	if (product_is_quantised(node))
		return &qconv2d_task;
	return x->type == FLOAT32 && x->extent.rank == 4 ? &conv2d_task : NULL;
}

static struct epilogue epilogue_of(const struct node *node)
{
	struct conv_params *params = node->params;

	return (struct epilogue){ &node->inputs[PRODUCT_BIAS], &node->inputs[PRODUCT_RESIDUAL], 1,
				  &params->activation, true };
}

const struct op conv_op = {
	.name = "Conv",
	.params_size = sizeof(struct conv_params),
	.evaluate = evaluate_conv,
	.emit = emit_conv,
	.is_pure = true,
	.keeps_axes = true,
	.is_sound = product_is_sound,
	.rounding = always_rounds_a_sum,
	.task = task_of,
	.epilogue = epilogue_of,
};
