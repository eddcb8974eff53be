/* Quantisation, and the products of quantised tensors. */
#include <math.h>

#include "graph/onnx/lower/products.h"
#include "graph/onnx/lower/windows.h"
#include "graph/ops/copy.h"
#include "graph/ops/quantised.h"

/* Sums of so many products of two bytes' differences stay below 2^24, so float32 has them exactly.
 */
#define EXACT_TERMS 256
#define MAX_PIECES 512

/* A scale or a zero point: for all of @x, for each slice along @axis, or for each block of them. */
static struct tensor *spread(struct lowering *l, struct tensor *numbers, const struct tensor *x,
			     int64_t axis)
{
	int64_t block = read_integer(l, "block_size", 0), rank = (int64_t)rank_of(x);
	size_t along = (size_t)(axis < 0 ? axis + rank : axis);

	if (tensor_elements(numbers) == 1)
		return rank_of(numbers) > 0 ? reshaped(l, numbers, NO_AXES) : numbers;
	if (!require(l, along < rank_of(x), "there is no axis for its scales in %s",
		     tensor_format(x).string))
		return numbers;
	if (block > 0)
		numbers = sliced(l, repeated(l, numbers, along, block, true), along, 0,
				 size_of(x, along));
	else if (rank_of(numbers) == 1)
		numbers = extended(l, numbers, rank_of(x) - 1 - along);
	require(l, extent_broadcasts_to(&numbers->array.extent, &x->array.extent),
		"its scales or zero points do not fit %s", tensor_format(x).string);
	return numbers;
}

static struct tensor *flipped(struct lowering *l, struct tensor *bytes)
{
	return l->has_failed ? bytes : signs_flipped(l->graph, l->node, bytes);
}

/* Rounds @x over @scale, adds @zero and saturates. Kernels have bytes as uint8. */
static struct tensor *quantised(struct lowering *l, struct tensor *x, struct tensor *zero,
				struct tensor *scale)
{
	const struct dtype *type = zero->array.type;
	double limit = ldexp(1, (int)type->digits);

	if (type == UINT8)
		return applied_as(l, &fn_quantize, UINT8, TENSORS(x, zero, scale));
	if (type == INT8)
		return flipped(l, quantised(l, x, flipped(l, zero), scale));
	require(l, !is_real(type) && type->bits == 16, "it cannot quantise to %s", type->name);
	x = apply(l, &fn_add, apply(l, &fn_rint, apply(l, &fn_div, x, scale)),
		  converted(l, zero, FLOAT32));
	x = clipped(l, x, type->class == DTYPE_SIGNED ? -limit : 0, limit - 1);
	return applied_as(l, &fn_small_integer, type, &x, 1);
}

static int lower_quantize(struct lowering *l, struct error *err)
{
	struct tensor *x = converted(l, input_of(l, 0), FLOAT32), *zero = input_of(l, 2);
	int64_t axis = read_integer(l, "axis", 1);

	zero = zero ? spread(l, zero, x, axis) : number(l, read_type(l, "output_dtype", UINT8), 0);
	return become(
		l, quantised(l, x, zero, converted(l, spread(l, input_of(l, 1), x, axis), FLOAT32)),
		err);
}

static int lower_dequantize(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *scale = input_of(l, 1), *zero = input_of(l, 2), *y;
	const struct dtype *type = read_type(l, "output_dtype", NULL);
	int64_t axis = read_integer(l, "axis", 1);

	if (need_integer_type(x, err) < 0 || need_type(scale, FLOAT32, err) < 0 ||
	    (zero && need_type(zero, x->array.type, err) < 0))
		return failure(err);
	zero = zero ? spread(l, zero, x, axis) : number(l, x->array.type, 0);
	if (x->array.type == INT8 && x->role != CONSTANT) {
		x = flipped(l, x);
		zero = flipped(l, zero);
	}
	y = applied_as(l, &fn_dequantize, FLOAT32, TENSORS(x, zero, spread(l, scale, x, axis)));
	l->node->outputs[0]->stays_wide = type != NULL;
	return become(l, converted(l, y, type ? type : FLOAT32), err);
}

static int lower_dynamic_quantize(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *low, *high, *scale, *zero;
	unsigned all = axes_between(0, rank_of(x));

	if (need_type(x, FLOAT32, err) < 0)
		return failure(err);
	low = with_number(l, &fn_min, squeezed(l, reduced(l, &fn_min, x, all), all), 0);
	high = with_number(l, &fn_max, squeezed(l, reduced(l, &fn_max, x, all), all), 0);
	scale = with_number(l, &fn_div, apply(l, &fn_sub, high, low), UINT8_MAX);
	scale = masked(l, scale, apply(l, &fn_less, low, high), 1);
	zero = quantised(l, apply(l, &fn_neg, low), number(l, UINT8, 0), scale);
	return become_all(l, TENSORS(quantised(l, x, zero, scale), scale, zero), err);
}

/* Bytes as floats, less their zero point, which is NULL or for the slices along @axis. */
static struct tensor *recentred(struct lowering *l, struct tensor *x, struct tensor *zero,
				int64_t axis)
{
	require(l, x->array.type->bits == 8 && (!zero || zero->array.type == x->array.type),
		"'%s' and its zero point must both be int8 or uint8", x->name);
	zero = zero ? spread(l, zero, x, axis) : number(l, x->array.type, 0);
	return applied_as(l, &fn_dequantize, FLOAT32, TENSORS(x, zero, number(l, FLOAT32, 1)));
}

/* An operand of a product, and the axis of it that the sum goes along. */
struct factor {
	struct tensor *tensor;
	size_t axis;
};

/*
 * The int32 result of the built-in task for floats, a piece of @step along the sum at a time. If
 * @step is 0 or the pieces are too many, the plain kernel for float64 does it.
 */
static struct tensor *exact_product(struct lowering *l, lower_function *lower, struct factor a,
				    struct factor b, int64_t step)
{
	int64_t depth = size_of(b.tensor, b.axis);
	struct tensor *sum = NULL;

	if (step == 0 || depth > MAX_PIECES * step)
		return converted(l,
				 lowered(l, lower,
					 TENSORS(converted(l, a.tensor, FLOAT64),
						 converted(l, b.tensor, FLOAT64))),
				 INT32);
	if (depth <= step)
		return applied_as(l, &fn_small_integer, INT32,
				  TENSORS(lowered(l, lower, TENSORS(a.tensor, b.tensor))));
	require(l, size_of(a.tensor, a.axis) == depth, "%s cannot be multiplied by %s",
		tensor_format(a.tensor).string, tensor_format(b.tensor).string);
	for (int64_t start = 0; start < depth; start += step) {
		int64_t count = MIN(step, depth - start);
		struct factor of_a = { sliced(l, a.tensor, a.axis, start, count), a.axis };
		struct factor of_b = { sliced(l, b.tensor, b.axis, start, count), b.axis };
		struct tensor *piece = exact_product(l, lower, of_a, of_b, step);

		sum = sum ? apply(l, &fn_add, sum, piece) : piece;
	}
	return sum;
}

static struct quantised bytes_of(struct lowering *l, struct tensor *values, struct tensor *zero)
{
	return (struct quantised){ values, zero ? zero : number(l, values->array.type, 0), NULL };
}

/*
 * The int32 result of the CPU's task for bytes, or NULL if that does not have this form. @floats
 * are the two factors less their zero points, and only give the product its shape.
 */
static struct tensor *product_of_bytes(struct lowering *l, lower_function *lower,
				       struct tensor *const *floats, struct quantised x,
				       struct quantised w)
{
	struct tensor *sums, *own;

	if (!l->graph->multiplies_bytes || tensor_elements(x.zero) != 1 ||
	    !keeps_its_shape(l->graph, w.values) ||
	    (lower == lower_matmul && rank_of(w.values) != 2))
		return NULL;
	sums = own = lowered(l, lower, floats, 2);
	if (!l->has_failed && own->producer->op == &reshape_op)
		own = own->producer->inputs[0];
	if (l->has_failed || !product_can_be_quantised(own->producer) ||
	    (tensor_elements(w.zero) != 1 &&
	     (rank_of(w.zero) != 1 || size_of(w.zero, 0) != product_filters(own->producer))))
		return NULL;
	product_take_bytes(l->graph, own->producer, x, w);
	own->array.type = sums->array.type = INT32;
	return sums;
}

static struct tensor *integer_matmul(struct lowering *l, struct tensor *a, struct tensor *a_zero,
				     struct tensor *b, struct tensor *b_zero)
{
	struct tensor *floats[] = { recentred(l, a, a_zero, -2), recentred(l, b, b_zero, -1) };
	struct tensor *sums = product_of_bytes(l, lower_matmul, floats, bytes_of(l, a, a_zero),
					       bytes_of(l, b, b_zero));

	return sums ? sums
		    : exact_product(
			      l, lower_matmul, (struct factor){ floats[0], MAX(rank_of(a), 1) - 1 },
			      (struct factor){ floats[1], MAX(rank_of(b), 2) - 2 }, EXACT_TERMS);
}

/* The channels of groups do not lie side by side, so those are not cut. */
static struct tensor *integer_conv(struct lowering *l, struct tensor *x, struct tensor *x_zero,
				   struct tensor *w, struct tensor *w_zero)
{
	struct tensor *floats[] = { recentred(l, x, x_zero, 1), recentred(l, w, w_zero, 0) };
	struct tensor *sums =
		rank_of(x) > 4 ? NULL
			       : product_of_bytes(l, lower_conv, floats, bytes_of(l, x, x_zero),
						  bytes_of(l, w, w_zero));
	int64_t step = EXACT_TERMS / MAX(extent_span(&w->array.extent, 2, rank_of(w)), 1);

	if (read_integer(l, "group", 1) != 1 && size_of(w, 1) > step)
		step = 0;
	return sums ? sums
		    : exact_product(l, lower_conv, (struct factor){ floats[0], 1 },
				    (struct factor){ floats[1], 1 }, step);
}

static int lower_matmul_integer(struct lowering *l, struct error *err)
{
	return become(
		l,
		integer_matmul(l, input_of(l, 0), input_of(l, 2), input_of(l, 1), input_of(l, 3)),
		err);
}

static int lower_conv_integer(struct lowering *l, struct error *err)
{
	return become(
		l, integer_conv(l, input_of(l, 0), input_of(l, 2), input_of(l, 1), input_of(l, 3)),
		err);
}

/* Of the operators whose names start with QLinear. */
enum {
	A,
	A_SCALE,
	A_ZERO,
	B,
	B_SCALE,
	B_ZERO,
	Y_SCALE,
	Y_ZERO,
	BIAS,
};

/* The scales of A and of B are for the slices of @sums along these axes. */
static int become_requantised(struct lowering *l, struct tensor *sums, int64_t a_axis,
			      int64_t b_axis, struct error *err)
{
	struct tensor *scale = spread(l, input_of(l, A_SCALE), sums, a_axis), *y;
	struct tensor *zero = spread(l, input_of(l, Y_ZERO), sums, a_axis);

	scale = apply(l, &fn_mul, scale, spread(l, input_of(l, B_SCALE), sums, b_axis));
	scale = apply(l, &fn_div, scale, spread(l, input_of(l, Y_SCALE), sums, a_axis));
	y = apply(l, &fn_mul, converted(l, sums, FLOAT32), scale);
	if (input_of(l, BIAS))
		y = apply(l, &fn_add, y,
			  apply(l, &fn_mul,
				converted(l, spread(l, input_of(l, BIAS), sums, 1), FLOAT32),
				scale));
	return become(l, quantised(l, y, zero, number(l, FLOAT32, 1)), err);
}

static int lower_qlinear_matmul(struct lowering *l, struct error *err)
{
	struct tensor *sums = integer_matmul(l, input_of(l, A), input_of(l, A_ZERO), input_of(l, B),
					     input_of(l, B_ZERO));

	return become_requantised(l, sums, -2, -1, err);
}

static int lower_qlinear_conv(struct lowering *l, struct error *err)
{
	struct tensor *sums = integer_conv(l, input_of(l, A), input_of(l, A_ZERO), input_of(l, B),
					   input_of(l, B_ZERO));

	return become_requantised(l, sums, 1, 1, err);
}

#define CONVOLUTION " auto_pad dilations group kernel_shape pads strides"

const struct onnx_operator quantised_operators[] = {
	{ "ConvInteger", lower_conv_integer, 2, 4, 1, CONVOLUTION, NULL },
	{ "DequantizeLinear", lower_dequantize, 2, 3, 1, " axis block_size output_dtype", NULL },
	{ "DynamicQuantizeLinear", lower_dynamic_quantize, 1, 1, 3, "", NULL },
	{ "MatMulInteger", lower_matmul_integer, 2, 4, 1, "", NULL },
	{ "QLinearConv", lower_qlinear_conv, 8, 9, 1, CONVOLUTION, NULL },
	{ "QLinearMatMul", lower_qlinear_matmul, 8, 8, 1, "", NULL },
	{ "QuantizeLinear", lower_quantize, 2, 3, 1,
	  " axis block_size output_dtype precision saturate", NULL },
	{ 0 },
};
