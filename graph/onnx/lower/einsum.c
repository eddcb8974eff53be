/* Einsum, as matrix products of one operand after another. */
#include <ctype.h>

#include "graph/onnx/lower/gathers.h"
#include "graph/onnx/lower/products.h"

/* A label is a bit: those of an ellipsis come first, and end just before those of the letters. */
#define FIRST_LETTER MAX_RANK
#define LETTERS 26

struct term {
	struct tensor *tensor;
	size_t rank;
	int labels[MAX_RANK];
};

static uint64_t bit(int label)
{
	return (uint64_t)1 << label;
}

static uint64_t labels_of(const struct term *term)
{
	uint64_t labels = 0;

	for (size_t axis = 0; axis < term->rank; axis++)
		labels |= bit(term->labels[axis]);
	return labels;
}

static size_t axis_of(const struct term *term, int label)
{
	size_t axis = 0;

	while (axis < term->rank && term->labels[axis] != label)
		axis++;
	return axis;
}

static void add_label(struct lowering *l, struct term *term, int label)
{
	if (require(l, term->rank < MAX_RANK, "its equation has over %d axes in a term", MAX_RANK))
		term->labels[term->rank++] = label;
}

/* Reads up to a comma or an arrow. An ellipsis stands for @unnamed axes. */
static const char *read_term(struct lowering *l, const char *at, size_t unnamed, struct term *out)
{
	for (; *at && *at != ',' && *at != '-' && !l->has_failed; at++) {
		if (after_prefix(at, "...")) {
			for (; unnamed > 0; unnamed--)
				add_label(l, out, FIRST_LETTER - (int)unnamed);
			at += 2;
		} else if (*at != ' ' && require(l, isascii(*at) && isalpha(*at),
						 "its equation has more than letters and '...'")) {
			add_label(l, out,
				  FIRST_LETTER + (*at >= 'a' ? LETTERS + *at - 'a' : *at - 'A'));
		}
	}
	return at;
}

static void add_labels(struct lowering *l, struct term *term, uint64_t labels)
{
	for (int label = 0; label < FIRST_LETTER + 2 * LETTERS; label++)
		if (labels & bit(label))
			add_label(l, term, label);
}

/* Fills a term for each input, and one more for the result. */
static void read_equation(struct lowering *l, const char *at, struct term *terms, size_t count)
{
	uint64_t seen = 0, twice = 0, unnamed = bit(FIRST_LETTER) - 1;

	for (struct term *term = terms; term < terms + count && !l->has_failed; term++) {
		struct term named = { 0 };

		term->tensor = input_of(l, (size_t)(term - terms));
		read_term(l, at, 0, &named);
		at = read_term(l, at,
			       rank_of(term->tensor) - MIN(named.rank, rank_of(term->tensor)),
			       term);
		require(l,
			term->rank == rank_of(term->tensor) &&
				(*at == ',') == (term + 1 < terms + count),
			"its equation does not fit its inputs");
		at += *at == ',';
		for (size_t axis = 0; axis < term->rank; axis++) {
			twice |= seen & bit(term->labels[axis]);
			seen |= bit(term->labels[axis]);
		}
	}
	if (after_prefix(at, "->"))
		at = read_term(l, at + 2, (size_t)__builtin_popcountll(seen & unnamed),
			       &terms[count]);
	else
		add_labels(l, &terms[count], seen & (unnamed | ~twice));
	require(l,
		!*at && !(labels_of(&terms[count]) & ~seen) &&
			(size_t)__builtin_popcountll(labels_of(&terms[count])) == terms[count].rank,
		"its equation has no valid result");
}

static void drop_axis(struct lowering *l, struct term *term, size_t axis)
{
	term->tensor = squeezed(l, term->tensor, 1U << axis);
	term->rank--;
	memmove(term->labels + axis, term->labels + axis + 1,
		(term->rank - axis) * sizeof(*term->labels));
}

/* Takes the diagonal where a label comes twice, and sums along those that are not @needed. */
static void simplify(struct lowering *l, struct term *term, uint64_t needed)
{
	for (size_t axis = term->rank; axis-- > 0 && !l->has_failed;) {
		size_t first = axis_of(term, term->labels[axis]);
		struct extent extent = { .rank = term->rank };
		struct tensor *x = term->tensor;

		for (size_t i = 0; i < extent.rank; i++)
			extent.dims[i] = i == first ? size_of(x, axis) : 1;
		if (first < axis)
			term->tensor = picked(
				l, x, axis, reshaped(l, positions(l, size_of(x, axis), 0), extent));
		else if (!(needed & bit(term->labels[axis])))
			term->tensor = reduced(l, &fn_add, x, 1U << axis);
		else
			continue;
		drop_axis(l, term, axis);
	}
}

static struct tensor *arranged(struct lowering *l, const struct term *term,
			       const struct term *order)
{
	size_t axes[MAX_RANK];

	for (size_t axis = 0; axis < order->rank; axis++)
		axes[axis] = axis_of(term, order->labels[axis]);
	return permuted(l, term->tensor, axes, order->rank);
}

/* As matrices, after the axes of the @batch. Where @other has more of the sum, it broadcasts. */
static struct tensor *as_matrices(struct lowering *l, const struct term *term,
				  const struct term *other, uint64_t batch, uint64_t rows,
				  uint64_t columns)
{
	size_t batch_axes = (size_t)__builtin_popcountll(batch);
	size_t row_axes = (size_t)__builtin_popcountll(rows);
	struct term order = { 0 };
	struct extent extent;
	struct tensor *x;

	add_labels(l, &order, batch);
	add_labels(l, &order, rows);
	add_labels(l, &order, columns);
	x = arranged(l, term, &order);
	extent = x->array.extent;
	for (size_t axis = batch_axes; axis < order.rank; axis++)
		if (extent.dims[axis] == 1)
			extent.dims[axis] =
				size_of(other->tensor, axis_of(other, order.labels[axis]));
	x = merged(l, broadcast(l, x, extent), batch_axes, row_axes);
	return merged(l, x, batch_axes + 1, order.rank - batch_axes - row_axes);
}

/* Sums along the labels that both have, unless they are @needed later. */
static struct term product(struct lowering *l, const struct term *a, const struct term *b,
			   uint64_t needed)
{
	uint64_t both = labels_of(a) & labels_of(b), batch = both & needed, summed = both & ~needed;
	uint64_t rows = labels_of(a) & ~both, columns = labels_of(b) & ~both;
	struct tensor *left = as_matrices(l, a, b, batch, rows, summed);
	struct tensor *y = multiplied(l, left, as_matrices(l, b, a, batch, summed, columns));
	struct term result = { 0 };
	struct extent extent = y->array.extent;

	add_labels(l, &result, batch);
	extent.rank = result.rank;
	add_labels(l, &result, rows);
	add_labels(l, &result, columns);
	for (; extent.rank < result.rank; extent.rank++) {
		int label = result.labels[extent.rank];
		const struct term *owner = rows & bit(label) ? a : b;

		extent.dims[extent.rank] = size_of(owner->tensor, axis_of(owner, label));
	}
	result.tensor = reshaped(l, y, extent);
	return result;
}

static int lower_einsum(struct lowering *l, struct error *err)
{
	const struct node_attribute *equation = find_attribute(l, "equation", ATTRIBUTE_STRING);
	size_t count = l->node->input_count;
	struct term *terms = graph_alloc(l->graph, count + 1, sizeof(*terms));
	uint64_t *later = graph_alloc(l->graph, count + 1, sizeof(*later));

	if (!equation)
		return fail_input(err, "it has no equation");
	if (need_numbers(input_of(l, 0), err) < 0)
		return failure(err);
	read_equation(l, equation->string, terms, count);
	for (size_t i = count; i-- > 0;)
		later[i] = later[i + 1] | labels_of(&terms[i + 1]);
	simplify(l, terms, later[0]);
	for (size_t i = 1; i < count && !l->has_failed; i++) {
		simplify(l, &terms[i], later[i] | labels_of(terms));
		terms[0] = product(l, terms, &terms[i], later[i]);
	}
	return become(l, arranged(l, terms, &terms[count]), err);
}

const struct onnx_operator einsum_operators[] = {
	{ "Einsum", lower_einsum, 1, MANY, 1, " equation", NULL },
	{ 0 },
};
