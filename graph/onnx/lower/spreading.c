/* The operators that spread each element over a window, as the reverse of those that slide one. */
#include "graph/onnx/lower/scatters.h"
#include "graph/onnx/lower/windows.h"

static int64_t reach_of(const struct window *window, size_t axis)
{
	return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* Of the result along @axis, for @size in the input, before the padding is cut off. */
static int64_t spread_size(const struct window *window, size_t axis, int64_t size)
{
	return (size - 1) * window->stride[axis] + reach_of(window, axis);
}

/*
 * Only every stride-th tap reaches a given pixel of the result. So each position within a stride
 * gets filters of its own, with just those taps, in reverse. They are ordered by group, position
 * and filter. Each stride must divide the filter's size.
 */
static struct tensor *filters_by_position(struct lowering *l, struct tensor *w, int64_t groups,
					  const struct window *window)
{
	size_t axes = rank_of(w) - 2, order[MAX_RANK] = { 0 };

	for (size_t i = axes; i-- > 0;) {
		int64_t stride = window->stride[SPATIAL_AXES - axes + i];
		size_t axis = 2 + i;

		w = reversed(l, regrouped(l, w, axis, 1, EXTENT(size_of(w, axis) / stride, stride)),
			     axis);
		order[1 + i] = 4 + 2 * i;
		order[3 + axes + i] = 3 + 2 * i;
	}
	order[1 + axes] = 2;
	order[2 + axes] = 1;
	w = regrouped(l, w, 0, 1, EXTENT(groups, size_of(w, 0) / groups));
	return merged(l, permuted(l, w, order, 3 + 2 * axes), 0, 2 + axes);
}

/* At every position where a filter touches @x at all. */
static struct tensor *convolved_fully(struct lowering *l, struct tensor *x, struct tensor *w,
				      int64_t groups, const struct window *window)
{
	size_t axes = rank_of(x) - 2;
	const int64_t *dilations = window->dilation + SPATIAL_AXES - axes;
	int64_t pads[2 * SPATIAL_AXES];
	const struct node_attribute attributes[] = {
		{ "group", ATTRIBUTE_INTEGER, .array = { INT64, NO_AXES, &groups } },
		{ "dilations", ATTRIBUTE_INTEGERS,
		  .array = { INT64, EXTENT((int64_t)axes), dilations } },
		{ "pads", ATTRIBUTE_INTEGERS, .array = { INT64, EXTENT(2 * (int64_t)axes), pads } },
	};

	for (size_t i = 0; i < axes; i++)
		pads[i] = pads[axes + i] = size_product(size_of(w, 2 + i) - 1, dilations[i]);
	return lowered_with(l, lower_conv, attributes, ARRAY_SIZE(attributes), TENSORS(x, w));
}

/* Moves the positions within a stride from the channels to the pixels. */
static struct tensor *interleaved(struct lowering *l, struct tensor *y, int64_t groups,
				  int64_t filters, const struct window *window, size_t axes)
{
	struct extent parts = EXTENT(groups), whole = EXTENT(size_of(y, 0), groups * filters);
	size_t order[MAX_RANK] = { 0, 1, 2 + axes };

	for (size_t i = 0; i < axes; i++) {
		int64_t stride = window->stride[SPATIAL_AXES - axes + i];

		parts.dims[parts.rank++] = stride;
		whole.dims[whole.rank++] = size_of(y, 2 + i) * stride;
		order[3 + 2 * i] = 3 + axes + i;
		order[4 + 2 * i] = 2 + i;
	}
	parts.dims[parts.rank++] = filters;
	return reshaped(l, permuted(l, regrouped(l, y, 1, 1, parts), order, 3 + 2 * axes), whole);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
	return b == 0 ? a : common_divisor(b, a % b);
}

/* Of every @period taps along @axis, @width from the @first on; @count times in all. */
static struct tensor *picked_taps(struct lowering *l, struct tensor *w, size_t axis, int64_t period,
				  int64_t first, int64_t width, int64_t count)
{
	w = regrouped(l, framed(l, w, axis, first, count * period, 0), axis, 1,
		      EXTENT(count, period));
	return merged(l, sliced(l, w, axis + 1, 0, width), axis, 2);
}

/*
 * The whole result, before its padding is cut off. Filling the filters up with zeros would make NaN
 * of an infinite input. So from axis @i on they are taken apart, into pieces whose taps fall evenly
 * on a few positions within a stride. Each piece is a convolution, whose window @piece collects.
 */
static struct tensor *spread(struct lowering *l, struct tensor *w, int64_t groups,
			     const struct window *window, struct window piece, size_t i)
{
	struct tensor *x = input_of(l, 0), *sum = NULL, *y;
	size_t axes = rank_of(x) - 2, spatial = SPATIAL_AXES - axes + i, axis = 2 + i;
	int64_t taps, stride, dilation, period;

	if (i == axes) {
		y = convolved_fully(l, x, filters_by_position(l, w, groups, &piece), groups,
				    &piece);
		return interleaved(l, y, groups, size_of(w, 1), &piece, axes);
	}
	taps = window->size[spatial];
	stride = window->stride[spatial];
	dilation = window->dilation[spatial];
	period = MIN(stride / common_divisor(stride, dilation), taps);
	piece.dilation[spatial] = dilation / common_divisor(stride, dilation);
	for (int64_t first = 0, width; first < period && !l->has_failed; first += width) {
		width = dilation > 1 ? 1 : first < taps % period ? taps % period : period - first;
		piece.stride[spatial] = width;
		y = width == period ? w
				    : picked_taps(l, w, axis, period, first, width,
						  howmany(taps - first, period));
		y = spread(l, y, groups, window, piece, i + 1);
		if (width < stride) {
			y = regrouped(l, y, axis, 1, EXTENT(size_of(y, axis) / width, width));
			y = merged(l, framed(l, y, axis + 1, 0, stride, 0), axis, 2);
		}
		y = framed(l, y, axis, -first * dilation,
			   spread_size(window, spatial, size_of(x, axis)), 0);
		sum = sum ? apply(l, &fn_add, sum, y) : y;
		require(l, l->graph->tensor_count < MAX_TENSORS, "its filters have too many taps");
	}
	return sum ? sum : x;
}

static int cut_padding(struct lowering *l, struct tensor **y, const struct window *window,
		       enum auto_pad way, struct error *err)
{
	size_t axes = l->x->extent.rank - 2;
	struct integers extra, shape;

	if (read_window_list(l, "output_padding", axes, &extra, err) < 0 ||
	    read_integers(l, "output_shape", NO_INPUT, &shape, err) < 0)
		return failure(err);
	if (shape.count > 0 && shape.count != axes && shape.count != axes + 2)
		return fail_input(err, "its output_shape does not have %zu sizes", axes);
	for (size_t i = 0; i < axes; i++) {
		size_t axis = SPATIAL_AXES - axes + i;
		int64_t given = l->x->extent.dims[2 + i], start = window->before[axis];
		int64_t full =
			spread_size(window, axis, given) + MAX(MIN(extra.items[i], MAX_COUNT), 0);
		int64_t size = full - start - window->after[axis];

		if (shape.count > 0 || way != NOTSET) {
			size = shape.count > 0 ? MAX(shape.items[shape.count - axes + i], -1)
			       : way == VALID  ? full
					       : given * window->stride[axis];
			start = (MAX(full - size, 0) + (way != SAME_UPPER)) / 2;
		}
		*y = framed(l, *y, 2 + i, start, size, 0);
	}
	return 0;
}

/* It becomes convolutions with a stride of 1, and so runs as the built-in task. */
static int lower_conv_transpose(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *w = input_of(l, 1), *bias = input_of(l, 2), *y;
	int64_t groups = read_integer(l, "group", 1);
	struct integers sizes = { 0 };
	struct window window;
	int way;

	if (need_floats(l->node, err) < 0 || need_rank(x, 3, 2 + SPATIAL_AXES, err) < 0 ||
	    need_rank(w, rank_of(x), rank_of(x), err) < 0)
		return failure(err);
	if (groups < 1 || groups > size_of(x, 1) || size_of(w, 0) != size_of(x, 1))
		return fail_input(err, "the weights %s do not fit the input %s",
				  tensor_format(w).string, tensor_format(x).string);
	for (; sizes.count < rank_of(w) - 2; sizes.count++)
		sizes.items[sizes.count] = size_of(w, 2 + sizes.count);
	way = read_window_attributes(l, &sizes, &window, err);
	if (way < 0)
		return failure(err);
	y = spread(l, w, groups, &window, window, 0);
	if (cut_padding(l, &y, &window, (enum auto_pad)way, err) < 0)
		return failure(err);
	if (bias)
		y = apply(l, &fn_add, y,
			  extended(l, reshaped(l, bias, EXTENT(size_of(y, 1))), sizes.count));
	return become(l, y, err);
}

/* The indices count all the elements of the result. */
static int lower_max_unpool(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *y;
	struct extent extent = x->array.extent;
	struct integers sizes, shape;
	struct window window;

	if (need_rank(x, 3, 2 + SPATIAL_AXES, err) < 0 ||
	    read_window_list(l, "kernel_shape", rank_of(x) - 2, &sizes, err) < 0 ||
	    read_window_attributes(l, &sizes, &window, err) < 0 ||
	    read_integers(l, "output_shape", 2, &shape, err) < 0)
		return failure(err);
	for (size_t i = 0, axis = SPATIAL_AXES - sizes.count; i < sizes.count; i++, axis++)
		extent.dims[2 + i] = spread_size(&window, axis, extent.dims[2 + i]) -
				     window.before[axis] - window.after[axis];
	if (shape.is_given && extent_of_integers(&shape, &extent, err) < 0)
		return failure(err);
	y = filled(l, x->array.type, extent, 0);
	y = scattered(l, &fn_second, merged(l, y, 0, rank_of(y)), 0,
		      reshaped(l, input_of(l, 1), EXTENT(tensor_elements(x), 1)),
		      merged(l, x, 0, rank_of(x)));
	return become(l, reshaped(l, y, extent), err);
}

/* The blocks are added into a padded image, which is then cut. */
static int lower_col_to_im(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *places = integer(l, 0), *y;
	struct integers image, block;
	struct extent padded = { 0 };
	struct window window;
	int64_t taps = 1;

	if (need_numbers(x, err) < 0 || need_rank(x, 3, 3, err) < 0 ||
	    need_integers(l, "image_shape", 1, &image, err) < 0 ||
	    need_integers(l, "block_shape", 2, &block, err) < 0)
		return failure(err);
	if (image.count != block.count || block.count == 0 || block.count > SPATIAL_AXES)
		return fail_input(err, "its image and its block must have the same 1 to 3 axes");
	if (read_window_attributes(l, &block, &window, err) < 0)
		return failure(err);
	for (size_t i = 0, axis = SPATIAL_AXES - block.count; i < block.count; i++, axis++) {
		int64_t size =
			size_product(image.items[i], 1) + window.before[axis] + window.after[axis];
		int64_t blocks = (size - reach_of(&window, axis)) / window.stride[axis] + 1;
		size_t later = block.count - 1 - i;

		places = apply(l, &fn_add, apply(l, &fn_mul, places, integer(l, size)),
			       apply(l, &fn_mul, positions(l, block.items[i], block.count + later),
				     integer(l, window.dilation[axis])));
		places = apply(l, &fn_add, places,
			       apply(l, &fn_mul, positions(l, blocks, later),
				     integer(l, window.stride[axis])));
		padded.dims[padded.rank++] = size;
		taps = size_product(taps, block.items[i]);
	}
	if (extent_check(&padded, err) < 0)
		return failure(err);
	x = reshaped(l, x, EXTENT(size_of(x, 0), size_of(x, 1) / taps, tensor_elements(places)));
	y = filled(l, x->array.type, EXTENT(size_of(x, 0), size_of(x, 1), extent_count(&padded)),
		   0);
	y = scattered(l, &fn_add, y, 2,
		      reshaped(l, places, EXTENT(1, 1, tensor_elements(places), 1)), x);
	y = regrouped(l, y, 2, 1, padded);
	for (size_t i = 0; i < block.count; i++)
		y = sliced(l, y, 2 + i, window.before[SPATIAL_AXES - block.count + i],
			   image.items[i]);
	return become(l, y, err);
}

const struct onnx_operator spreading_operators[] = {
	{ "Col2Im", lower_col_to_im, 3, 3, 1, " dilations pads strides", NULL },
	{ "ConvTranspose", lower_conv_transpose, 2, 3, 1,
	  " auto_pad dilations group kernel_shape output_padding output_shape pads strides", NULL },
	{ "MaxUnpool", lower_max_unpool, 2, 3, 1, " kernel_shape pads strides", NULL },
	{ 0 },
};
