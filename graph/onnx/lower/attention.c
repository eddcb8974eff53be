/* Attention, and the rotary embedding of positions. */
#include <math.h>

#include "graph/onnx/lower/gathers.h"
#include "graph/onnx/lower/normalising.h"
#include "graph/onnx/lower/products.h"

enum input {
	QUERIES,
	KEYS,
	VALUES,
	MASK,
	PAST_KEYS,
	PAST_VALUES,
	KEY_COUNTS,
};

/* By sequence, head, position and feature. With three axes, the attribute @name counts the heads.
 */
static struct tensor *by_heads(struct lowering *l, struct tensor *x, const char *name)
{
	int64_t heads = read_integer(l, name, 0);

	if (rank_of(x) == 4 || !require(l, rank_of(x) == 3 && heads > 0,
					"'%s' is %s, and needs four axes, or three and %s", x->name,
					tensor_format(x).string, name))
		return x;
	return moved(l, regrouped(l, x, 2, 1, EXTENT(heads, size_of(x, 2) / heads)), 2, 1);
}

/* Undoes that, if the first input has three axes. */
static struct tensor *like_input(struct lowering *l, struct tensor *y)
{
	return l->x->extent.rank == 3 ? merged(l, moved(l, y, 1, 2), 2, 2) : y;
}

static struct tensor *with_past(struct lowering *l, enum input present, enum input past)
{
	struct tensor *x = by_heads(l, input_of(l, present), "kv_num_heads");

	return input_of(l, past) ? joined(l, 2, TENSORS(input_of(l, past), x)) : x;
}

/* Several heads of @a share one of @b, so their rows are one matrix. */
static struct tensor *multiplied_in_groups(struct lowering *l, struct tensor *a, struct tensor *b)
{
	int64_t heads = size_of(a, 1), rows = size_of(a, 2), groups = MAX(size_of(b, 1), 1);

	a = regrouped(l, a, 1, 2, EXTENT(groups, heads / groups * rows));
	return regrouped(l, multiplied(l, a, b), 1, 2, EXTENT(heads, rows));
}

static struct tensor *restricted(struct lowering *l, struct tensor *bias, struct tensor *is_allowed)
{
	return masked(l, bias ? bias : number(l, l->x->type, 0), is_allowed, -INFINITY);
}

/* What is added to the scores: minus infinity where a query may not look. NULL if nothing is. */
static struct tensor *bias_of(struct lowering *l, int64_t queries, int64_t keys)
{
	struct tensor *mask = input_of(l, MASK), *counts = input_of(l, KEY_COUNTS), *bias = NULL;
	struct tensor *past = input_of(l, PAST_KEYS),
		      *first = integer(l, past ? size_of(past, 2) : 0);
	int64_t behind = read_integer(l, "left_window_size", -1);
	int64_t ahead =
		read_flag(l, "is_causal", false) ? 0 : read_integer(l, "right_window_size", -1);
	struct tensor *distances;

	if (mask) {
		bias = mask->array.type == BOOLEAN ? restricted(l, NULL, mask)
						   : converted(l, mask, l->x->type);
		bias = rank_of(bias) > 0 ? framed(l, bias, rank_of(bias) - 1, 0, keys, -INFINITY)
					 : bias;
	}
	if (counts) {
		counts = extended(l, counts, 3);
		first = apply(l, &fn_sub, counts, integer(l, queries));
		bias = restricted(l, bias, apply(l, &fn_less, positions(l, keys, 0), counts));
	}
	if (behind < 0 && ahead < 0)
		return bias;
	distances = apply(l, &fn_sub, positions(l, keys, 0),
			  apply(l, &fn_add, positions(l, queries, 1), first));
	if (behind >= 0)
		bias = restricted(l, bias, apply(l, &fn_at_least, distances, integer(l, -behind)));
	return ahead >= 0 ? restricted(l, bias, apply(l, &fn_at_most, distances, integer(l, ahead)))
			  : bias;
}

static int lower_attention(struct lowering *l, struct error *err)
{
	struct tensor *queries = by_heads(l, input_of(l, QUERIES), "q_num_heads");
	struct tensor *keys = with_past(l, KEYS, PAST_KEYS),
		      *values = with_past(l, VALUES, PAST_VALUES);
	struct tensor *bias = bias_of(l, size_of(queries, 2), size_of(keys, 2)), *stages[4], *y;
	size_t shown;
	double cap = read_float(l, "softcap", 0);

	if (need_real(input_of(l, QUERIES), err) < 0 ||
	    resolve_axis(read_integer(l, "qk_matmul_output_mode", 0), ARRAY_SIZE(stages), &shown,
			 err) < 0)
		return failure(err);
	queries = with_number(l, &fn_mul, queries,
			      read_float(l, "scale", 1 / sqrtf((float)size_of(queries, 3))));
	y = stages[0] = multiplied_in_groups(l, queries, moved(l, keys, 3, 2));
	if (cap > 0)
		y = apply(l, &fn_scaled_tanh, y, number(l, l->x->type, cap),
			  number(l, l->x->type, 1 / cap));
	stages[1] = y;
	y = stages[2] = bias ? apply(l, &fn_add, y, bias) : y;
	y = softmax(l, y, 1U << 3);
	/* A query that may look nowhere gets zeros. */
	if (bias && rank_of(bias) > 0) {
		struct tensor *best = reduced(l, &fn_max, bias, 1U << (rank_of(bias) - 1));

		y = masked(l, y, apply(l, &fn_not, with_number(l, &fn_equal, best, -INFINITY)), 0);
	}
	stages[3] = y;
	y = like_input(l, multiplied_in_groups(l, y, values));
	return become_all(l, TENSORS(y, keys, values, stages[shown]), err);
}

/* The cosines or the sines, to broadcast with one half of the pairs. */
static struct tensor *rotations(struct lowering *l, size_t input, int64_t pairs, size_t pair_axis)
{
	struct tensor *table = input_of(l, input);

	table = input_of(l, 3) ? gathered(l, table, 0, input_of(l, 3)) : table;
	return merged(l, merged(l, sliced(l, table, 2, 0, pairs), 1, 0), pair_axis, 0);
}

static int lower_rotary_embedding(struct lowering *l, struct error *err)
{
	struct tensor *x = by_heads(l, input_of(l, 0), "num_heads"), *y, *a, *b, *cosines, *sines;
	int64_t given = read_integer(l, "rotary_embedding_dim", 0), size = size_of(x, 3);
	int64_t turned = given > 0 ? given : size, pairs = turned / 2;
	size_t axis = read_flag(l, "interleaved", false) ? 4 : 3;

	y = regrouped(l, sliced(l, x, 3, 0, turned), 3, 1,
		      axis == 4 ? EXTENT(pairs, 2) : EXTENT(2, pairs));
	a = sliced(l, y, axis, 0, 1);
	b = sliced(l, y, axis, 1, 1);
	cosines = rotations(l, 1, pairs, axis);
	sines = rotations(l, 2, pairs, axis);
	y = apply(l, &fn_sub, apply(l, &fn_mul, a, cosines), apply(l, &fn_mul, b, sines));
	b = apply(l, &fn_add, apply(l, &fn_mul, a, sines), apply(l, &fn_mul, b, cosines));
	y = merged(l, joined(l, axis, TENSORS(y, b)), 3, 2);
	if (turned < size)
		y = joined(l, 3, TENSORS(y, sliced(l, x, 3, turned, size - turned)));
	return become(l, like_input(l, y), err);
}

const struct onnx_operator attention_operators[] = {
	{ "Attention", lower_attention, 3, 7, 4,
	  " is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode"
	  " right_window_size scale softcap softmax_precision",
	  NULL },
	{ "RotaryEmbedding", lower_rotary_embedding, 3, 4, 1,
	  " interleaved num_heads rotary_embedding_dim", NULL },
	{ 0 },
};
