/* Conversions between types, and the operators that make a tensor from little more than a shape. */
#include <math.h>

#include "graph/onnx/lower/build.h"

static int lower_cast(struct lowering *l, struct error *err)
{
	const struct dtype *type = read_type(l, "to", NULL);

	if (!type)
		return fail_input(err, "it names no type to cast to");
	return become(l, converted(l, input_of(l, 0), type), err);
}

static int lower_cast_like(struct lowering *l, struct error *err)
{
	return become(l, converted(l, input_of(l, 0), input_of(l, 1)->array.type), err);
}

/* For each element of a matrix: how far it lies above the diagonal. */
static struct tensor *diagonals(struct lowering *l, const struct tensor *x)
{
	return apply(l, &fn_sub, positions(l, size_of(x, rank_of(x) - 1), 0),
		     positions(l, size_of(x, rank_of(x) - 2), 1));
}

static int lower_eye_like(struct lowering *l, struct error *err)
{
	struct tensor *x = input_of(l, 0), *k = integer(l, read_integer(l, "k", 0));

	if (need_rank(x, 2, 2, err) < 0)
		return failure(err);
	return become(l,
		      converted(l, apply(l, &fn_equal, diagonals(l, x), k),
				read_type(l, "dtype", x->array.type)),
		      err);
}

static int lower_trilu(struct lowering *l, struct error *err)
{
	const struct function *is_kept = read_flag(l, "upper", true) ? &fn_at_least : &fn_at_most;
	struct tensor *x = input_of(l, 0);
	struct tensor *k = input_of(l, 1) ? reshaped(l, input_of(l, 1), NO_AXES) : integer(l, 0);

	if (need_rank(x, 2, MAX_RANK, err) < 0)
		return failure(err);
	return become(l, masked(l, x, apply(l, is_kept, diagonals(l, x), k), 0), err);
}

static int lower_one_hot(struct lowering *l, struct error *err)
{
	struct tensor *indices = converted(l, input_of(l, 0), INT64), *is_hot;
	struct tensor *values = reshaped(l, input_of(l, 2), EXTENT(2));
	size_t axis, rank = rank_of(indices) + 1;
	int64_t depth;

	if (need_integer(l, "depth", 1, &depth, err) < 0 ||
	    resolve_axis(read_integer(l, "axis", -1), rank, &axis, err) < 0)
		return failure(err);
	indices = apply(l, &fn_where, with_number(l, &fn_less, indices, 0),
			apply(l, &fn_add, indices, integer(l, depth)), indices);
	is_hot = apply(l, &fn_equal, merged(l, indices, axis, 0),
		       positions(l, depth, rank - 1 - axis));
	return become(
		l,
		apply(l, &fn_where, is_hot, sliced(l, values, 0, 1, 1), sliced(l, values, 0, 0, 1)),
		err);
}

/* Too large a count, and NaN, give one that no tensor can have. */
static int64_t count_of_range(const struct scalar *start, const struct scalar *limit,
			      const struct scalar *step)
{
	__int128 distance = (__int128)limit->integer - start->integer;
	__int128 nearly_a_step = step->integer + (step->integer < 0 ? 1 : -1);
	__int128 whole = step->is_real ? 0 : (distance + nearly_a_step) / step->integer;
	double count =
		step->is_real ? ceil((limit->real - start->real) / step->real) : (double)whole;

	return count <= 0 ? 0 : count <= (double)MAX_COUNT ? (int64_t)count : 2 * MAX_COUNT;
}

static int lower_range(struct lowering *l, struct error *err)
{
	static const char *const names[] = { "start", "limit", "delta" };
	const struct dtype *type = l->x->type, *wide = is_half(type) ? FLOAT32 : type;
	struct scalar numbers[ARRAY_SIZE(names)];
	struct tensor *y;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (need_scalar(l, names[i], i, &numbers[i], err) < 0)
			return failure(err);
	if (need_numbers(input_of(l, 0), err) < 0 || need_one_type(l->node, 0, err) < 0)
		return failure(err);
	if (numbers[2].real == 0)
		return fail_input(err, "its delta is 0");
	y = converted(l, positions(l, count_of_range(&numbers[0], &numbers[1], &numbers[2]), 0),
		      wide);
	y = apply(l, &fn_mul, y, converted(l, reshaped(l, input_of(l, 2), NO_AXES), wide));
	y = apply(l, &fn_add, y, converted(l, reshaped(l, input_of(l, 0), NO_AXES), wide));
	return become(l, converted(l, y, type), err);
}

static int lower_size(struct lowering *l, struct error *err)
{
	return become(l, integer(l, extent_count(&l->x->extent)), err);
}

const struct onnx_operator casts_operators[] = {
	{ "Cast", lower_cast, 1, 1, 1, " round_mode saturate to", NULL },
	{ "CastLike", lower_cast_like, 2, 2, 1, " round_mode saturate", NULL },
	{ "EyeLike", lower_eye_like, 1, 1, 1, " dtype k", NULL },
	{ "OneHot", lower_one_hot, 3, 3, 1, " axis", NULL },
	{ "Range", lower_range, 3, 3, 1, " stash_type", NULL },
	{ "Size", lower_size, 1, 1, 1, "", NULL },
	{ "Trilu", lower_trilu, 1, 2, 1, " upper", NULL },
	{ 0 },
};
