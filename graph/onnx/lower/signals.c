/* Fourier transforms, as a product with a matrix, and the windows that go with them. */
#include <math.h>

#include "graph/onnx/lower/gathers.h"
#include "graph/onnx/lower/products.h"

/* The matrix grows as the square of this. */
#define MAX_TRANSFORM 4096

/* Of 2 pi i / @period, for each i below @count. */
static struct tensor *cosines(struct lowering *l, int64_t count, double period)
{
	struct tensor *angles = converted(l, positions(l, count, 0), FLOAT64);

	return apply(l, &fn_cos, with_number(l, &fn_mul, angles, 2 * M_PI / period));
}

static int become_window(struct lowering *l, double level, double first, double second,
			 struct error *err)
{
	struct tensor *y;
	double period;
	int64_t size;

	if (need_integer(l, "size", 0, &size, err) < 0)
		return failure(err);
	period = (double)size - !read_flag(l, "periodic", true);
	y = apply(l, &fn_sub, with_number(l, &fn_mul, cosines(l, size, period / 2), second),
		  with_number(l, &fn_mul, cosines(l, size, period), first));
	y = with_number(l, &fn_add, y, level);
	return become(l, converted(l, y, read_type(l, "output_datatype", FLOAT32)), err);
}

static int lower_blackman(struct lowering *l, struct error *err)
{
	return become_window(l, 0.42, 0.5, 0.08, err);
}

static int lower_hamming(struct lowering *l, struct error *err)
{
	float level = l->graph->opset < 29 ? 25.0F / 46 : 0.54F;

	return become_window(l, read_float(l, "alpha", level), read_float(l, "beta", 1 - level), 0,
			     err);
}

static int lower_hann(struct lowering *l, struct error *err)
{
	return become_window(l, 0.5, 0.5, 0, err);
}

struct transform {
	int64_t length;
	bool is_inverse, is_one_sided;
};

/*
 * From each sample's parts to each frequency's. In quarters of 2 pi / length, an imaginary part
 * turns the phase on by the length, so one table of cosines has all the entries.
 */
static struct tensor *matrix_of(struct lowering *l, const struct transform *how,
				const struct extent *extent)
{
	const int64_t *sizes = extent->dims, turn = 4 * how->length;
	struct tensor *phases =
		apply(l, &fn_mul, positions(l, sizes[0], 3), positions(l, sizes[2], 1));
	struct tensor *quarters =
		apply(l, &fn_sub, positions(l, sizes[1], 2), positions(l, sizes[3], 0));
	struct tensor *table = cosines(l, turn, (double)turn);

	phases = apply(l, &fn_add, with_number(l, &fn_mul, phases, how->is_inverse ? 4 : -4),
		       apply(l, &fn_mul, quarters, integer(l, how->length)));
	if (how->is_inverse)
		table = with_number(l, &fn_div, table, (double)how->length);
	phases = apply(l, &fn_remainder, phases, integer(l, turn));
	return merged(l, merged(l, gathered(l, converted(l, table, l->x->type), 0, phases), 2, 2),
		      0, 2);
}

/* Along the last axis but one of @x. The last has the real part, and perhaps the imaginary. */
static int transform(struct lowering *l, struct tensor **x, const struct transform *how,
		     struct error *err)
{
	size_t axis = MAX(rank_of(*x), 2) - 2;
	int64_t half = how->length / 2 + 1;
	bool mirrors = how->is_inverse && how->is_one_sided;
	const struct extent extent =
		EXTENT(mirrors ? half : how->length, size_of(*x, axis + 1),
		       how->is_one_sided && !mirrors ? half : how->length, mirrors ? 1 : 2);
	struct tensor *y;

	if (how->length < 1 || extent.dims[1] < 1 || extent.dims[1] > 2)
		return fail_input(err, "%s holds no signal", tensor_format(*x).string);
	if (how->length > MAX_TRANSFORM)
		return fail_unsupported(err, "a transform has at most %d points", MAX_TRANSFORM);
	y = framed(l, *x, axis, 0, extent.dims[0], 0);
	if (mirrors) {
		struct tensor *twice = with_number(l, &fn_mul, positions(l, half, 1), 2);
		struct tensor *has_twin = apply(
			l, &fn_nonzero, apply(l, &fn_remainder, twice, integer(l, how->length)));

		y = apply(l, &fn_where, has_twin, apply(l, &fn_add, y, y), y);
	}
	y = multiplied(l, merged(l, y, axis, 2), matrix_of(l, how, &extent));
	*x = regrouped(l, y, axis, 1, EXTENT(extent.dims[2], extent.dims[3]));
	return 0;
}

static int lower_dft(struct lowering *l, struct error *err)
{
	struct transform how = { 0, read_flag(l, "inverse", false),
				 read_flag(l, "onesided", false) };
	int64_t given = read_integer(l, "axis", l->graph->opset < 20 ? 1 : -2);
	struct tensor *y = input_of(l, 0);
	size_t axis, last = rank_of(y) - 2;

	if (need_real(y, err) < 0 || need_rank(y, 2, MAX_RANK, err) < 0 ||
	    (input_of(l, 2) && need_integer(l, "axis", 2, &given, err) < 0) ||
	    resolve_axis(given, rank_of(y), &axis, err) < 0)
		return failure(err);
	how.length =
		how.is_inverse && how.is_one_sided ? 2 * size_of(y, axis) - 2 : size_of(y, axis);
	y = moved(l, y, axis, last);
	if ((input_of(l, 1) && need_integer(l, "dft_length", 1, &how.length, err) < 0) ||
	    transform(l, &y, &how, err) < 0)
		return failure(err);
	return become(l, moved(l, y, last, axis), err);
}

static int lower_stft(struct lowering *l, struct error *err)
{
	struct tensor *y = input_of(l, 0), *window = input_of(l, 2), *starts;
	struct transform how = { size_of(window ? window : y, !window), false,
				 read_flag(l, "onesided", true) };
	int64_t step;

	if (need_real(y, err) < 0 || need_rank(y, 2, 3, err) < 0 ||
	    need_integer(l, "frame_step", 1, &step, err) < 0 ||
	    (input_of(l, 3) && need_integer(l, "frame_length", 3, &how.length, err) < 0))
		return failure(err);
	if (step < 1 || how.length < 1 || how.length > size_of(y, 1))
		return fail_input(err, "its frames do not fit %s", tensor_format(y).string);
	starts = apply(l, &fn_mul, positions(l, (size_of(y, 1) - how.length) / step + 1, 1),
		       integer(l, step));
	y = gathered(l, extended(l, y, 3 - rank_of(y)), 1,
		     apply(l, &fn_add, starts, positions(l, how.length, 0)));
	if (window)
		y = apply(l, &fn_mul, y, reshaped(l, window, EXTENT(how.length, 1)));
	return transform(l, &y, &how, err) < 0 ? failure(err) : become(l, y, err);
}

#define WINDOW " output_datatype periodic"

const struct onnx_operator signals_operators[] = {
	{ "BlackmanWindow", lower_blackman, 1, 1, 1, WINDOW, NULL },
	{ "DFT", lower_dft, 1, 3, 1, " axis inverse onesided", NULL },
	{ "HammingWindow", lower_hamming, 1, 1, 1, WINDOW " alpha beta", NULL },
	{ "HannWindow", lower_hann, 1, 1, 1, WINDOW, NULL },
	{ "STFT", lower_stft, 2, 4, 1, " onesided", NULL },
	{ 0 },
};
