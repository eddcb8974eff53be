/* The operators that slide a window over the axes after the channels. */
#include "graph/onnx/lower/windows.h"

#include <inttypes.h>

#include "graph/ops/conv.h"
#include "graph/ops/pool.h"
#include "graph/ops/view.h"

#define MAX_WINDOW_NUMBER (1 << 24)
#define MAX_LAYERED_TAPS 32

/* Fills the last of @out, and gives the others @least, which is also the default. */
static int spread(const struct integers *list, size_t first, size_t axes, const char *name,
		  int64_t least, int64_t *out, struct error *err)
{
	for (size_t axis = 0; axis < SPATIAL_AXES; axis++)
		out[axis] = least;
	for (size_t i = 0; list->count > 0 && i < axes; i++) {
		int64_t number = list->items[first + i];

		if (number < least || number > MAX_WINDOW_NUMBER)
			return fail_input(err, "its %s cannot be %" PRId64, name, number);
		out[SPATIAL_AXES - axes + i] = number;
	}
	return 0;
}

int read_window_list(struct lowering *lowering, const char *name, size_t count,
		     struct integers *out, struct error *err)
{
	if (read_integers(lowering, name, NO_INPUT, out, err) < 0)
		return failure(err);
	if (out->count > 0 && out->count != count)
		return fail_input(err, "it has %zu %s, and %s needs %zu", out->count, name,
				  extent_format(&lowering->x->extent).string, count);
	return 0;
}

/* Sets the padding of one axis if that is automatic, and returns the size of the result. */
static int64_t fit_axis(struct window *window, size_t axis, int64_t size, enum auto_pad way,
			bool rounds_up)
{
	int64_t reach = (window->size[axis] - 1) * window->dilation[axis] + 1;
	int64_t stride = window->stride[axis], count, room;

	if (way != NOTSET) {
		room = way == VALID ? 0
				    : MAX((howmany(size, stride) - 1) * stride + reach - size, 0);
		window->before[axis] = (room + (way == SAME_LOWER)) / 2;
		window->after[axis] = room - window->before[axis];
	}
	room = size + window->before[axis] + window->after[axis] - reach;
	room += rounds_up ? stride - 1 : 0;
	count = room < 0 ? 0 : room / stride + 1;
	/* A last window must not start in the padding. */
	return count - (rounds_up && (count - 1) * stride >= size + window->before[axis]);
}

int read_window_attributes(struct lowering *lowering, const struct integers *sizes,
			   struct window *window, struct error *err)
{
	static const char *const ways[] = { "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER" };
	size_t axes = sizes->count;
	struct integers strides, dilations, pads;
	int way = read_choice(lowering, "auto_pad", ways, ARRAY_SIZE(ways), err);

	if (way < 0 || read_window_list(lowering, "strides", axes, &strides, err) < 0 ||
	    read_window_list(lowering, "dilations", axes, &dilations, err) < 0 ||
	    read_window_list(lowering, "pads", 2 * axes, &pads, err) < 0 ||
	    spread(sizes, 0, axes, "kernel_shape", 1, window->size, err) < 0 ||
	    spread(&strides, 0, axes, "strides", 1, window->stride, err) < 0 ||
	    spread(&dilations, 0, axes, "dilations", 1, window->dilation, err) < 0 ||
	    spread(&pads, 0, axes, "pads", 0, window->before, err) < 0 ||
	    spread(&pads, axes, axes, "pads", 0, window->after, err) < 0)
		return failure(err);
	return way;
}

/* Sets @window, and the spatial sizes in @extent. */
static int read_window(struct lowering *lowering, const struct integers *sizes,
		       struct window *window, struct extent *extent, struct error *err)
{
	bool rounds_up = read_flag(lowering, "ceil_mode", false);
	int way = read_window_attributes(lowering, sizes, window, err);
	size_t axes = sizes->count;

	if (way < 0)
		return failure(err);
	*extent = lowering->x->extent;
	for (size_t i = 0; i < axes; i++) {
		int64_t *size = &extent->dims[2 + i];

		*size = fit_axis(window, SPATIAL_AXES - axes + i, *size, (enum auto_pad)way,
				 rounds_up);
		if (*size < 1 || lowering->x->extent.dims[2 + i] == 0)
			return fail_input(err, "its window is larger than axis %zu of %s", 2 + i,
					  extent_format(&lowering->x->extent).string);
	}
	return 0;
}

static int need_images(const struct node *node, struct error *err)
{
	if (need_floats(node, err) < 0)
		return failure(err);
	return need_rank(node->inputs[0], 3, 2 + SPATIAL_AXES, err);
}

static int finish_pool(struct lowering *lowering, struct pool_params *params, struct error *err)
{
	struct node *node = lowering->node;
	struct integers sizes;
	struct extent extent;

	if (((params->averages || lowering->x->type->bits > 8) && need_floats(node, err) < 0) ||
	    need_rank(node->inputs[0], 3, 2 + SPATIAL_AXES, err) < 0 ||
	    read_window_list(lowering, "kernel_shape", lowering->x->extent.rank - 2, &sizes, err) <
		    0)
		return failure(err);
	if (sizes.count == 0)
		return fail_input(err, "it has no kernel_shape");
	params->has_column_major_indices = read_flag(lowering, "storage_order", false);
	if (read_window(lowering, &sizes, &params->window, &extent, err) < 0 ||
	    set_output(node, 1, INT64, &extent, err) < 0)
		return failure(err);
	return set_result(lowering, 1, lowering->x->type, &extent, err);
}

static int lower_max_pool(struct lowering *lowering, struct error *err)
{
	return finish_pool(lowering, set_op(lowering, &pool_op), err);
}

static int lower_sum_pool(struct lowering *lowering, struct error *err)
{
	struct pool_params *params = set_op(lowering, &pool_op);

	params->averages = params->only_sums = true;
	return finish_pool(lowering, params, err);
}

static int lower_lp_pool(struct lowering *l, struct error *err)
{
	double p = (double)read_integer(l, "p", 2);
	struct tensor *y = with_number(l, &fn_pow, apply(l, &fn_abs, input_of(l, 0)), p);

	return become(l, with_number(l, &fn_pow, lowered(l, lower_sum_pool, &y, 1), 1 / p), err);
}

static int lower_average_pool(struct lowering *lowering, struct error *err)
{
	struct pool_params *params = set_op(lowering, &pool_op);

	params->averages = true;
	params->counts_padding = read_flag(lowering, "count_include_pad", false);
	return finish_pool(lowering, params, err);
}

static int check_filters(const struct node *node, int64_t groups, struct error *err)
{
	const struct tensor *x = node->inputs[0], *w = node->inputs[1], *bias = node_input(node, 2);
	const int64_t *sizes = w->array.extent.dims;

	if (need_rank(w, x->array.extent.rank, x->array.extent.rank, err) < 0)
		return failure(err);
	if (groups < 1 || sizes[0] % groups != 0 || x->array.extent.dims[1] % groups != 0 ||
	    x->array.extent.dims[1] / groups != sizes[1])
		return fail_input(err,
				  "the weights %s do not fit the input %s in %" PRId64 " groups",
				  extent_format(&w->array.extent).string,
				  extent_format(&x->array.extent).string, groups);
	if (bias && !extent_equal(&bias->array.extent, &(struct extent){ 1, { sizes[0] } }))
		return fail_input(err, "the bias is %s, for %" PRId64 " filters",
				  extent_format(&bias->array.extent).string, sizes[0]);
	return 0;
}

/* The built-in task is for images, so a line is one with a single row. */
static struct extent as_image(const struct extent *extent)
{
	const int64_t *dims = extent->dims;

	return extent->rank == 3 ? (struct extent){ 4, { dims[0], dims[1], 1, dims[2] } } : *extent;
}

/* The images that tap @tap along the depth meets, one for each of @count layers of the result. */
static struct tensor *layers_under(struct lowering *l, struct tensor *padded,
				   const struct window *window, int64_t tap, int64_t count)
{
	struct view_params *view;
	struct extent extent = padded->array.extent;
	struct tensor *layers;

	extent.dims[1] = count;
	extent.dims[2] = size_of(padded, 1);
	layers = operation(l, &view_op, &view, FLOAT32, extent, &padded, 1);
	*view = (struct view_params){ .start = { [2] = tap * window->dilation[0] },
				      .step = { 1, window->stride[0], 1, 1, 1 },
				      .axis = { 0, 2, 1, 3, 4 } };
	return merged(l, layers, 0, 2);
}

/* A sum of convolutions of images, one for each tap along the depth, which all run as the task. */
static int become_layered(struct lowering *l, struct conv_params flat, struct extent result,
			  struct error *err)
{
	const struct window window = flat.window;
	struct tensor *x = input_of(l, 0), *sum = NULL;
	const int64_t *sizes = result.dims;

	x = framed(l, x, 2, -window.before[0], window.before[0] + size_of(x, 2) + window.after[0],
		   0);
	flat.window.size[0] = flat.window.stride[0] = flat.window.dilation[0] = 1;
	flat.window.before[0] = flat.window.after[0] = 0;
	for (int64_t tap = 0; tap < window.size[0]; tap++) {
		struct tensor *inputs[PRODUCT_INPUTS] = { layers_under(l, x, &window, tap,
								       sizes[2]) },
			      *y;
		struct conv_params *params;

		inputs[PRODUCT_WEIGHTS] =
			squeezed(l, sliced(l, input_of(l, 1), 2, tap, 1), 1U << 2);
		inputs[PRODUCT_BIAS] = tap == 0 ? input_of(l, 2) : NULL;
		y = operation(
			l, &conv_op, &params, FLOAT32,
			EXTENT(size_product(sizes[0], sizes[2]), sizes[1], sizes[3], sizes[4]),
			inputs, PRODUCT_INPUTS);
		params->window = flat.window;
		params->groups = flat.groups;
		sum = sum ? apply(l, &fn_add, sum, y) : y;
	}
	return become(l, moved(l, regrouped(l, sum, 0, 1, EXTENT(sizes[0], sizes[2])), 2, 1), err);
}

int lower_conv(struct lowering *lowering, struct error *err)
{
	struct node *node = lowering->node;
	struct tensor *inputs[PRODUCT_INPUTS] = { node->inputs[0], node->inputs[1],
						  node_input(node, 2) };
	struct conv_params *params = set_op(lowering, &conv_op);
	const struct extent *filters = &inputs[1]->array.extent;
	struct integers sizes = { 0 }, declared;
	struct extent extent, image, flat_filters = as_image(filters);

	params->groups = read_integer(lowering, "group", 1);
	if (need_images(node, err) < 0 || check_filters(node, params->groups, err) < 0 ||
	    read_window_list(lowering, "kernel_shape", filters->rank - 2, &declared, err) < 0)
		return failure(err);
	for (; sizes.count < filters->rank - 2; sizes.count++)
		sizes.items[sizes.count] = filters->dims[2 + sizes.count];
	if (memcmp(declared.items, sizes.items, declared.count * sizeof(*sizes.items)) != 0)
		return fail_input(err, "its kernel_shape is not that of the weights, %s",
				  extent_format(filters).string);
	image = as_image(&lowering->x->extent);
	if (read_window(lowering, &sizes, &params->window, &extent, err) < 0)
		return failure(err);
	extent.dims[1] = filters->dims[0];
	if (extent.rank == 5 && lowering->x->type == FLOAT32 &&
	    params->window.size[0] <= MAX_LAYERED_TAPS)
		return become_layered(lowering, *params, extent, err);
	node_set_inputs(lowering->graph, node, inputs, PRODUCT_INPUTS);
	reshape_input(lowering, 0, &image);
	reshape_input(lowering, 1, &flat_filters);
	image = as_image(&extent);
	if (set_result(lowering, PRODUCT_INPUTS, lowering->x->type, &image, err) < 0)
		return failure(err);
	return reshape_result(lowering, &extent, err);
}

struct tensor *convolved(struct lowering *l, int64_t groups, const char *name,
			 const struct integers *list, struct tensor *const *inputs, size_t count)
{
	const struct node_attribute attributes[] = {
		{ "group", ATTRIBUTE_INTEGER, .array = { INT64, NO_AXES, &groups } },
		{ name, ATTRIBUTE_INTEGERS,
		  .array = { INT64, EXTENT((int64_t)list->count), list->items } },
	};

	return lowered_with(l, lower_conv, attributes, ARRAY_SIZE(attributes), inputs, count);
}

/* Each channel goes on from its past samples, and the last of all are the next state. */
static int lower_causal_conv(struct lowering *l, struct error *err)
{
	static const char *const activations[] = { "none", "silu", "swish" };
	int activation = read_choice(l, "activation", activations, ARRAY_SIZE(activations), err);
	const struct integers dilation = { .count = 1,
					   .items = { read_integer(l, "dilation", 1) } };
	struct tensor *x = input_of(l, 0), *w = input_of(l, 1), *samples, *y = x;
	int64_t length = size_of(x, 2), kept = size_product(size_of(w, 2) - 1, dilation.items[0]);

	if (activation < 0 || need_rank(x, 3, 3, err) < 0)
		return failure(err);
	samples = input_of(l, 3) ? joined(l, 2, TENSORS(input_of(l, 3), x))
				 : framed(l, x, 2, -kept, kept + length, 0);
	if (length > 0)
		y = convolved(l, size_of(x, 1), "dilations", &dilation,
			      TENSORS(samples, w, input_of(l, 2)));
	y = activation ? with_number(l, &fn_swish, y, 1) : y;
	return become_all(l, TENSORS(y, sliced(l, samples, 2, length, kept)), err);
}

#define WINDOW " auto_pad dilations kernel_shape pads strides"

const struct onnx_operator windows_operators[] = {
	{ "AveragePool", lower_average_pool, 1, 1, 1, WINDOW " ceil_mode count_include_pad", NULL },
	{ "CausalConvWithState", lower_causal_conv, 2, 4, 2, " activation dilation", NULL },
	{ "Conv", lower_conv, 2, 3, 1, WINDOW " group", NULL },
	{ "LpPool", lower_lp_pool, 1, 1, 1, WINDOW " ceil_mode p", NULL },
	{ "MaxPool", lower_max_pool, 1, 1, 2, WINDOW " ceil_mode storage_order", NULL },
	{ 0 },
};
