/*
 * The operators that interpolate. Coordinates and weights are formulas in float32, which fold into
 * tables wherever they are constant.
 */
#include <math.h>

#include "graph/onnx/lower/gathers.h"
#include "graph/ops/resample.h"

enum interpolation {
	NEAREST,
	LINEAR,
	CUBIC,
};

enum transformation {
	HALF_PIXEL,
	HALF_PIXEL_SYMMETRIC,
	PYTORCH_HALF_PIXEL,
	ALIGN_CORNERS,
	ASYMMETRIC,
	TF_HALF_PIXEL,
	TF_CROP,
};

enum rounding_mode {
	PREFER_FLOOR,
	PREFER_CEIL,
	FLOOR,
	CEIL,
	TOWARDS_LARGER, /* before opset 11: down when it enlarges, and else up */
};

struct resizing {
	enum interpolation interpolation;
	enum transformation transformation;
	enum rounding_mode rounding;
};

struct resized_axis {
	size_t axis;
	int64_t from, to;
	float scale, crop_start, crop_end;
};

static struct tensor *linear(struct lowering *l, struct tensor *x, double factor, double addend)
{
	return with_number(l, &fn_add, with_number(l, &fn_mul, x, factor), addend);
}

/* Keys' cubic, or a triangle. */
static struct tensor *weight_at(struct lowering *l, struct tensor *distance,
				enum interpolation interpolation)
{
	double a = read_float(l, "cubic_coeff_a", -0.75F);
	struct tensor *d = apply(l, &fn_abs, distance), *near, *far;

	if (interpolation == LINEAR)
		return apply(l, &fn_relu, linear(l, d, -1, 1));
	d = with_number(l, &fn_min, d, 2);
	near = with_number(l, &fn_add,
			   apply(l, &fn_mul, linear(l, d, a + 2, -a - 3), apply(l, &fn_mul, d, d)),
			   1);
	far = apply(l, &fn_mul, with_number(l, &fn_pow, with_number(l, &fn_sub, d, 2), 2),
		    linear(l, d, a, -a));
	return apply(l, &fn_where, with_number(l, &fn_at_most, d, 1), near, far);
}

/* The 2 * @reach whole numbers around each of @centres, whose last axis has a size of 1. */
static struct tensor *taps_around(struct lowering *l, struct tensor *centres, int64_t reach)
{
	struct tensor *steps = apply(l, &fn_sub, positions(l, 2 * reach, 0), integer(l, reach - 1));

	return apply(l, &fn_add, apply(l, &fn_floor, centres),
		     converted(l, steps, centres->array.type));
}

static struct tensor *is_within(struct lowering *l, struct tensor *places, int64_t size)
{
	return apply(l, &fn_equal, places, clipped(l, places, 0, (double)size - 1));
}

static struct tensor *as_indices(struct lowering *l, struct tensor *places, int64_t size)
{
	return apply(l, &fn_clip, converted(l, places, INT64), integer(l, 0), integer(l, size - 1));
}

/* Where in the input each position of the result lies, as a column. */
static struct tensor *coordinates_of(struct lowering *l, enum transformation transformation,
				     const struct resized_axis *at)
{
	struct tensor *y = converted(l, positions(l, at->to, 1), FLOAT32);
	float last = (float)(at->from - 1), shift = -0.5F;

	if (at->to == 1 && transformation == TF_CROP)
		return linear(l, y, 0, (at->crop_start + at->crop_end) / 2 * last);
	if (at->to == 1 &&
	    (transformation == PYTORCH_HALF_PIXEL || transformation == ALIGN_CORNERS))
		return y;
	if (transformation == TF_CROP || transformation == ALIGN_CORNERS) {
		y = with_number(l, &fn_mul,
				with_number(l, &fn_mul, y, at->crop_end - at->crop_start), last);
		return with_number(l, &fn_add, with_number(l, &fn_div, y, (double)at->to - 1),
				   at->crop_start * last);
	}
	if (transformation == ASYMMETRIC)
		return with_number(l, &fn_div, y, at->scale);
	if (transformation == HALF_PIXEL_SYMMETRIC)
		shift += ((float)at->from - (float)at->to / at->scale) / 2;
	y = with_number(l, &fn_div, with_number(l, &fn_add, y, 0.5), at->scale);
	return transformation == TF_HALF_PIXEL ? y : with_number(l, &fn_add, y, shift);
}

static struct tensor *rounded(struct lowering *l, struct tensor *x, enum rounding_mode mode)
{
	if (mode == PREFER_FLOOR || mode == PREFER_CEIL)
		x = with_number(l, &fn_add, x, mode == PREFER_CEIL ? 0.5 : -0.5);
	return apply(l, mode == FLOOR || mode == PREFER_CEIL ? &fn_floor : &fn_ceil, x);
}

/* Sets *@sources too. Antialiasing widens the filter by as much as the axis shrinks. */
static struct tensor *weights_of(struct lowering *l, enum interpolation interpolation,
				 const struct resized_axis *at, struct tensor *centres,
				 struct tensor **sources)
{
	double scale = read_flag(l, "antialias", false) ? fminf(at->scale, 1) : 1;
	double reach = fmin(ceil((interpolation == CUBIC ? 2 : 1) / scale), (double)MAX_COUNT);
	bool excludes = read_flag(l, "exclude_outside", false);
	struct tensor *weights;

	*sources = taps_around(l, centres, (int64_t)reach);
	weights = weight_at(l, with_number(l, &fn_mul, apply(l, &fn_sub, *sources, centres), scale),
			    interpolation);
	if (excludes)
		weights = masked(l, weights, is_within(l, *sources, at->from), 0);
	if (excludes || scale < 1)
		weights = apply(l, &fn_div, weights, reduced(l, &fn_add, weights, 1U << 1));
	return weights;
}

/* For a crop, also narrows *@is_inside to the positions that lie on the input. */
static struct tensor *resized(struct lowering *l, struct tensor *x, const struct resizing *how,
			      const struct resized_axis *at, struct tensor **is_inside)
{
	struct tensor *centres = coordinates_of(l, how->transformation, at), *sources,
		      *weights = NULL;
	enum rounding_mode larger = at->scale < 1 ? CEIL : FLOOR;
	struct extent extent = x->array.extent;
	struct resample_params *params;

	require(l, at->from > 0 || at->to == 0, "it resizes an empty axis");
	if (how->transformation == TF_CROP)
		*is_inside =
			apply(l, &fn_and, *is_inside,
			      extended(l, squeezed(l, is_within(l, centres, at->from), 1U << 1),
				       l->x->extent.rank - 1 - at->axis));
	if (how->interpolation == NEAREST)
		sources = rounded(l, centres,
				  how->rounding == TOWARDS_LARGER ? larger : how->rounding);
	else
		weights = converted(l, weights_of(l, how->interpolation, at, centres, &sources),
				    x->array.type);
	extent.dims[at->axis] = at->to;
	x = operation(l, &resample_op, &params, x->array.type, extent,
		      TENSORS(x, as_indices(l, sources, at->from), weights));
	params->axis = at->axis;
	return x;
}

static int read_resizing(struct lowering *l, struct resizing *out, struct error *err)
{
	static const char *const modes[] = { "nearest", "linear", "cubic", "bilinear" };
	static const char *const transformations[] = { "half_pixel",	     "half_pixel_symmetric",
						       "pytorch_half_pixel", "align_corners",
						       "asymmetric",	     "tf_half_pixel_for_nn",
						       "tf_crop_and_resize" };
	static const char *const roundings[] = { "round_prefer_floor", "round_prefer_ceil", "floor",
						 "ceil" };
	int mode = read_choice(l, "mode", modes, ARRAY_SIZE(modes), err);
	int transformation = read_choice(l, "coordinate_transformation_mode", transformations,
					 ARRAY_SIZE(transformations), err);
	int rounding = read_choice(l, "nearest_mode", roundings, ARRAY_SIZE(roundings), err);
	bool is_old = l->graph->opset < 11 || streq(l->known->name, "Upsample");

	if (mode < 0 || transformation < 0 || rounding < 0)
		return failure(err);
	*out = (struct resizing){ mode > CUBIC ? LINEAR : (enum interpolation)mode,
				  is_old ? ASYMMETRIC : (enum transformation)transformation,
				  is_old ? TOWARDS_LARGER : (enum rounding_mode)rounding };
	return 0;
}

/* As read_list(), but it must have @count numbers. An empty one counts as none. */
static int read_numbers(struct lowering *l, const char *name, size_t input, size_t count,
			const struct array **out, struct error *err)
{
	*out = NULL;
	if (input_of(l, input) && tensor_elements(input_of(l, input)) == 0)
		return 0;
	if (read_list(l, name, input, ATTRIBUTE_REALS, out, err) < 0)
		return failure(err);
	if (*out && extent_count(&(*out)->extent) != (int64_t)count)
		return fail_input(err, "its %s must have %zu numbers", name, count);
	return 0;
}

/* The policy that keeps the aspect ratio gives all axes the least scale, or the greatest. */
static int fit_sizes(struct lowering *l, struct resized_axis *axes, size_t count,
		     const struct array *sizes, struct error *err)
{
	static const char *const policies[] = { "stretch", "not_larger", "not_smaller" };
	int policy =
		read_choice(l, "keep_aspect_ratio_policy", policies, ARRAY_SIZE(policies), err);
	float common = NAN;

	for (struct resized_axis *at = axes; at < axes + count; at++) {
		at->to = size_product(array_integer(sizes, at - axes), 1);
		at->scale = at->from > 0 ? (float)at->to / (float)at->from : 1;
		common = policy == 1 ? fminf(common, at->scale) : fmaxf(common, at->scale);
	}
	for (struct resized_axis *at = axes; policy > 0 && at < axes + count; at++) {
		at->scale = common;
		at->to = size_product(integer_of_real(roundf(common * (float)at->from)), 1);
	}
	return MIN(policy, 0);
}

/* Returns how many axes it fills. */
static int read_axes_to_resize(struct lowering *l, const struct resizing *how,
			       struct resized_axis *out, struct error *err)
{
	const struct array *crop = NULL, *scales, *sizes;
	struct integers axes;

	if (read_axes_or_all(l, NO_INPUT, &axes, err) < 0 ||
	    (how->transformation == TF_CROP &&
	     read_numbers(l, "roi", 1, 2 * axes.count, &crop, err) < 0) ||
	    read_numbers(l, "scales", how->rounding == TOWARDS_LARGER ? 1 : 2, axes.count, &scales,
			 err) < 0 ||
	    read_numbers(l, "sizes", 3, axes.count, &sizes, err) < 0)
		return failure(err);
	if (!scales == !sizes)
		return fail_input(err, "it needs either scales or sizes");
	for (int64_t i = 0; i < (int64_t)axes.count; i++) {
		struct resized_axis *at = &out[i];

		at->axis = (size_t)axes.items[i];
		at->from = l->x->extent.dims[at->axis];
		at->crop_start = crop ? (float)array_real(crop, i) : 0;
		at->crop_end = crop ? (float)array_real(crop, (int64_t)axes.count + i) : 1;
		at->scale = scales ? (float)array_real(scales, i) : 1;
		at->to = size_product(integer_of_real(at->scale * (float)at->from), 1);
		if (!(at->scale > 0))
			return fail_input(err, "its scales must be above 0");
	}
	return sizes && fit_sizes(l, out, axes.count, sizes, err) < 0 ? failure(err)
								      : (int)axes.count;
}

/* An axis at a time, the innermost first. Integers are interpolated as floats. */
static int lower_resize(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0), *is_inside = number(l, BOOLEAN, 1);
	struct resized_axis axes[MAX_RANK];
	struct resizing how;
	int count = read_resizing(l, &how, err);

	if (count < 0 || (count = read_axes_to_resize(l, &how, axes, err)) < 0)
		return failure(err);
	if (how.interpolation != NEAREST && !is_real(y->array.type))
		y = converted(l, y, FLOAT32);
	for (int i = count - 1; i >= 0; i--)
		if (axes[i].scale != 1 || axes[i].crop_start != 0 || axes[i].crop_end != 1)
			y = resized(l, y, &how, &axes[i], &is_inside);
	if (how.transformation == TF_CROP)
		y = masked(l, y, is_inside, read_float(l, "extrapolation_value", 0));
	return become(l, converted(l, y, l->x->type), err);
}

enum outside {
	ZEROS,
	BORDER,
	REFLECTION,
};

/* Mirrors whole numbers at the centres of the outermost pixels, or at their edges. */
static struct tensor *reflected(struct lowering *l, struct tensor *places, int64_t size,
				bool at_centres)
{
	double period = fmax(2 * (double)(size - at_centres), 1), shift = at_centres ? 0 : 0.5;

	places = apply(l, &fn_abs, with_number(l, &fn_add, places, shift));
	places = with_number(l, &fn_remainder, places, period);
	return with_number(l, &fn_sub, apply(l, &fn_min, places, linear(l, places, -1, period)),
			   shift);
}

/* Every combination of the last axes of the two, as one axis. */
static struct tensor *outer(struct lowering *l, const struct function *function, struct tensor *a,
			    struct tensor *b)
{
	return merged(l, apply(l, function, extended(l, a, 1), merged(l, b, 3, 0)), 3, 2);
}

/* For each image, one channel, each point and each of its taps. */
struct samples {
	struct tensor *indices, *weights;
};

/* Adds the taps along an axis of @size, where @along runs from -1 to 1. */
static void add_taps(struct lowering *l, struct samples *samples, struct tensor *along,
		     int64_t size, enum interpolation interpolation, enum outside outside)
{
	bool aligns = read_flag(l, "align_corners", false);
	struct tensor *centres = with_number(l, &fn_add, along, 1), *places, *weights;

	centres = linear(l, centres, (double)(size - aligns) / 2, aligns ? 0 : -0.5);
	if (interpolation == NEAREST) {
		places = apply(l, &fn_rint, centres);
		weights = filled(l, places->array.type, places->array.extent, 1);
	} else {
		places = taps_around(l, centres, interpolation == CUBIC ? 2 : 1);
		weights = weight_at(l, apply(l, &fn_sub, places, centres), interpolation);
	}
	if (outside == ZEROS)
		weights = masked(l, weights, is_within(l, places, size), 0);
	if (outside == REFLECTION)
		places = reflected(l, places, size, aligns);
	places = as_indices(l, places, size);
	samples->weights = outer(l, &fn_mul, samples->weights, weights);
	samples->indices =
		outer(l, &fn_add, apply(l, &fn_mul, samples->indices, integer(l, size)), places);
}

static int lower_grid_sample(struct lowering *l, struct error *err)
{
	static const char *const modes[] = { "linear", "bilinear", "cubic", "bicubic", "nearest" };
	static const enum interpolation interpolations[] = { LINEAR, LINEAR, CUBIC, CUBIC,
							     NEAREST };
	static const char *const outsides[] = { "zeros", "border", "reflection" };
	int mode = read_choice(l, "mode", modes, ARRAY_SIZE(modes), err);
	int outside = read_choice(l, "padding_mode", outsides, ARRAY_SIZE(outsides), err);
	struct tensor *x = input_of(l, 0), *grid = input_of(l, 1), *y;
	struct extent extent = grid->array.extent;
	struct samples samples = { extended(l, integer(l, 0), 4),
				   extended(l, number(l, x->array.type, 1), 4) };
	size_t axes = rank_of(x) - 2;

	if (mode < 0 || outside < 0 || need_real(x, err) < 0 || need_real(grid, err) < 0 ||
	    need_rank(x, 3, 5, err) < 0 || need_rank(grid, rank_of(x), rank_of(x), err) < 0)
		return failure(err);
	grid = reshaped(l, converted(l, grid, x->array.type),
			EXTENT(size_of(x, 0), 1, extent_span(&extent, 1, 1 + axes), (int64_t)axes));
	for (size_t i = 0; i < axes; i++)
		add_taps(l, &samples, sliced(l, grid, 3, (int64_t)(axes - 1 - i), 1),
			 size_of(x, 2 + i), interpolations[mode], (enum outside)outside);
	y = picked(l, merged(l, x, 2, axes), 2, merged(l, samples.indices, 2, 2));
	y = regrouped(l, y, 2, 1, EXTENT(size_of(grid, 2), size_of(samples.indices, 3)));
	y = masked(l, apply(l, &fn_mul, y, samples.weights), apply(l, &fn_nonzero, samples.weights),
		   0);
	memmove(extent.dims + 2, extent.dims + 1, axes * sizeof(*extent.dims));
	extent.dims[1] = size_of(x, 1);
	return become(l, reshaped(l, reduced(l, &fn_add, y, 1U << 3), extent), err);
}

static int lower_affine_grid(struct lowering *l, struct error *err)
{
	bool aligns = read_flag(l, "align_corners", false);
	struct tensor *theta = input_of(l, 0), *y;
	struct integers sizes;
	size_t axes;

	if (need_real(theta, err) < 0 || need_integers(l, "size", 1, &sizes, err) < 0)
		return failure(err);
	if (sizes.count != 4 && sizes.count != 5)
		return fail_input(err, "its size must have 4 or 5 numbers");
	axes = sizes.count - 2;
	theta = reshaped(l, theta, EXTENT(sizes.items[0], (int64_t)axes, (int64_t)axes + 1));
	theta = moved(l, theta, 2, 0);
	for (size_t i = 0; i < axes; i++)
		theta = merged(l, theta, 2, 0);
	y = sliced(l, theta, 0, (int64_t)axes, 1);
	for (size_t i = 0; i < axes; i++) {
		int64_t size = sizes.items[sizes.count - 1 - i];
		double step = 2 / fmax((double)size - aligns, 1);
		struct tensor *along = converted(l, positions(l, size, 1 + i), l->x->type);

		along = linear(l, along, step, aligns ? -1 : step / 2 - 1);
		y = apply(l, &fn_add, y,
			  apply(l, &fn_mul, along, sliced(l, theta, 0, (int64_t)i, 1)));
	}
	return become(l, squeezed(l, y, 1), err);
}

const struct onnx_operator resizing_operators[] = {
	{ "AffineGrid", lower_affine_grid, 2, 2, 1, " align_corners", NULL },
	{ "GridSample", lower_grid_sample, 2, 2, 1, " align_corners mode padding_mode", NULL },
	{ "Resize", lower_resize, 1, 4, 1,
	  " antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside"
	  " extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
	  NULL },
	{ "Upsample", lower_resize, 1, 2, 1, " mode scales", NULL },
	{ 0 },
};
