/* The operators that combine or rank the elements along axes. */
#include <math.h>

#include "graph/onnx/lower/gathers.h"
#include "graph/ops/runs.h"

typedef struct tensor *reduction(struct lowering *l, struct tensor *x, unsigned axes);

/* With the function in the operator's row. */
static struct tensor *combination(struct lowering *l, struct tensor *x, unsigned axes)
{
	return reduced(l, l->known->function, x, axes);
}

static struct tensor *sum_of_magnitudes(struct lowering *l, struct tensor *x, unsigned axes)
{
	return reduced(l, &fn_add, apply(l, &fn_abs, x), axes);
}

static struct tensor *sum_of_squares(struct lowering *l, struct tensor *x, unsigned axes)
{
	return reduced(l, &fn_add, apply(l, &fn_mul, x, x), axes);
}

static struct tensor *as_real(struct lowering *l, struct tensor *x)
{
	return is_real(x->array.type) ? x : converted(l, x, FLOAT64);
}

static struct tensor *length(struct lowering *l, struct tensor *x, unsigned axes)
{
	return apply(l, &fn_sqrt, sum_of_squares(l, as_real(l, x), axes));
}

static struct tensor *log_of_sum(struct lowering *l, struct tensor *x, unsigned axes)
{
	return apply(l, &fn_log, reduced(l, &fn_add, as_real(l, x), axes));
}

/* The largest element is taken out first, unless it is infinite. */
static struct tensor *log_sum_exp(struct lowering *l, struct tensor *x, unsigned axes)
{
	struct tensor *real = as_real(l, x), *top = reduced(l, &fn_max, real, axes);

	top = masked(l, top, with_number(l, &fn_less, apply(l, &fn_abs, top), INFINITY), 0);
	return apply(l, &fn_add,
		     log_of_sum(l, apply(l, &fn_exp, apply(l, &fn_sub, real, top)), axes), top);
}

static int become_reduction(struct lowering *l, reduction *reduce, struct error *err)
{
	const struct function *function = l->known->function;
	struct tensor *x = input_of(l, 0), *y;
	struct integers axes;

	if (read_axes(l, "axes", 1, &axes, err) < 0 ||
	    (function != &fn_max && function != &fn_min && need_numbers(x, err) < 0))
		return failure(err);
	if (!axes.mask && !read_flag(l, "noop_with_empty_axes", false))
		axes.mask = axes_between(0, rank_of(x));
	y = converted(l, reduce(l, x, axes.mask), x->array.type);
	return become(l, read_flag(l, "keepdims", true) ? y : squeezed(l, y, axes.mask), err);
}

#define LOWER_BY(reduce)                                                 \
	static int lower_##reduce(struct lowering *l, struct error *err) \
	{                                                                \
		return become_reduction(l, reduce, err);                 \
	}

LOWER_BY(averaged)
LOWER_BY(combination)
LOWER_BY(length)
LOWER_BY(log_of_sum)
LOWER_BY(log_sum_exp)
LOWER_BY(sum_of_magnitudes)
LOWER_BY(sum_of_squares)

static int lower_global_pool(struct lowering *l, struct error *err)
{
	reduction *reduce = l->known->function ? combination : averaged;
	struct tensor *x = input_of(l, 0);

	if (need_rank(x, 2, MAX_RANK, err) < 0 || need_numbers(x, err) < 0)
		return failure(err);
	return become(l, reduce(l, x, axes_between(2, rank_of(x))), err);
}

static int lower_cumulative(struct lowering *l, struct error *err)
{
	bool goes_back = read_flag(l, "reverse", false);
	struct tensor *y = input_of(l, 0);
	struct reduction_params *params;
	int64_t given = read_integer(l, "axis", 0);
	size_t axis;

	if ((l->known->function->integer ? need_numbers(y, err) : need_real(y, err)) < 0 ||
	    (input_of(l, 1) && need_integer(l, "axis", 1, &given, err) < 0) ||
	    resolve_axis(given, rank_of(y), &axis, err) < 0)
		return failure(err);
	y = goes_back ? reversed(l, y, axis) : y;
	if (read_flag(l, "exclusive", false))
		y = framed(l, y, axis, -1, size_of(y, axis), l->known->function == &fn_mul);
	y = operation(l, &scan_op, &params, y->array.type, y->array.extent, &y, 1);
	params->axes = 1U << axis;
	params->combine = l->known->function;
	return become(l, goes_back ? reversed(l, y, axis) : y, err);
}

static struct tensor *top_positions(struct lowering *l, struct tensor *x, size_t axis,
				    int64_t count, bool wants_smallest)
{
	struct extent extent = x->array.extent;
	struct reduction_params *params;

	require(l, count <= size_of(x, axis), "'%s' is %s, which is too short along axis %zu",
		x->name, tensor_format(x).string, axis);
	extent.dims[axis] = count;
	x = operation(l, &top_op, &params, INT64, extent, &x, 1);
	params->axes = 1U << axis;
	params->wants_smallest = wants_smallest;
	params->last_wins = read_flag(l, "select_last_index", false);
	return x;
}

static int lower_arg(struct lowering *l, struct error *err)
{
	struct tensor *y;
	size_t axis;

	if (read_axis(l, 0, &axis, err) < 0)
		return failure(err);
	y = top_positions(l, input_of(l, 0), axis, 1, l->known->function == &fn_min);
	return become(l, read_flag(l, "keepdims", true) ? y : squeezed(l, y, 1U << axis), err);
}

static int lower_top_k(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *indices;
	int64_t count = read_integer(l, "k", -1);
	size_t axis;

	if (read_axis(l, -1, &axis, err) < 0 ||
	    (input_of(l, 1) && need_integer(l, "k", 1, &count, err) < 0))
		return failure(err);
	indices = top_positions(l, x, axis, count, !read_flag(l, "largest", true));
	return become_all(l, TENSORS(picked(l, x, axis, indices), indices), err);
}

/* Before opset 13, all the axes from the given one on count as one. */
static int lower_hardmax(struct lowering *l, struct error *err)
{
	bool flattens = l->graph->opset < 13;
	struct tensor *x = input_of(l, 0), *y;
	size_t axis;

	if (read_axis(l, flattens && rank_of(x) > 1 ? 1 : -1, &axis, err) < 0)
		return failure(err);
	y = flattens ? merged(l, x, axis, rank_of(x) - axis) : x;
	y = apply(l, &fn_equal, top_positions(l, y, axis, 1, false),
		  positions(l, size_of(y, axis), rank_of(y) - 1 - axis));
	return become(l, reshaped(l, converted(l, y, x->array.type), x->array.extent), err);
}

#define REDUCTION 1, 2, 1, " axes keepdims noop_with_empty_axes"

const struct onnx_operator reductions_operators[] = {
	{ "ArgMax", lower_arg, 1, 1, 1, " axis keepdims select_last_index", &fn_max },
	{ "ArgMin", lower_arg, 1, 1, 1, " axis keepdims select_last_index", &fn_min },
	{ "CumProd", lower_cumulative, 2, 2, 1, " exclusive reverse", &fn_mul },
	{ "CumSum", lower_cumulative, 2, 2, 1, " exclusive reverse", &fn_add },
	{ "GlobalAveragePool", lower_global_pool, 1, 1, 1, "", NULL },
	{ "GlobalMaxPool", lower_global_pool, 1, 1, 1, "", &fn_max },
	{ "Hardmax", lower_hardmax, 1, 1, 1, " axis", NULL },
	{ "LogCumSumExp", lower_cumulative, 1, 1, 1, " axis", &fn_log_add_exp },
	{ "ReduceL1", lower_sum_of_magnitudes, REDUCTION, NULL },
	{ "ReduceL2", lower_length, REDUCTION, NULL },
	{ "ReduceLogSum", lower_log_of_sum, REDUCTION, NULL },
	{ "ReduceLogSumExp", lower_log_sum_exp, REDUCTION, NULL },
	{ "ReduceMax", lower_combination, REDUCTION, &fn_max },
	{ "ReduceMean", lower_averaged, REDUCTION, NULL },
	{ "ReduceMin", lower_combination, REDUCTION, &fn_min },
	{ "ReduceProd", lower_combination, REDUCTION, &fn_mul },
	{ "ReduceSum", lower_combination, REDUCTION, &fn_add },
	{ "ReduceSumSquare", lower_sum_of_squares, REDUCTION, NULL },
	{ "TopK", lower_top_k, 1, 2, 2, " axis k largest sorted", NULL },
	{ 0 },
};
