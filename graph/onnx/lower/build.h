/*
 * Writes an operator as an expression of simpler ones. Each function adds nodes before the one that
 * is being lowered, and returns their result.
 *
 * They check their operands, and only the first failure counts. After that they add nothing, and
 * return a scalar that stands in. So a lowering need not test them: become() reports the failure.
 */
#pragma once

#include "graph/onnx/lower/lowering.h"
#include "graph/ops/functions.h"

#define LIST_OF(type, ...) (type[]){ __VA_ARGS__ }, ARRAY_SIZE(((type[]){ __VA_ARGS__ }))
#define TENSORS(...) LIST_OF(struct tensor *, __VA_ARGS__)
#define EXTENT(...) ((struct extent){ ARRAY_SIZE(((int64_t[]){ __VA_ARGS__ })), { __VA_ARGS__ } })
#define NO_AXES ((struct extent){ 0 })

/* NULL only for one that the operator's row leaves optional. */
struct tensor *input_of(const struct lowering *l, size_t index);

static inline bool wants_output(const struct lowering *l, size_t index)
{
	return index < l->node->named_output_count && l->node->named_outputs[index];
}

static inline size_t rank_of(const struct tensor *x)
{
	return x->array.extent.rank;
}

/* 1 for an axis that it lacks. */
static inline int64_t size_of(const struct tensor *x, size_t axis)
{
	return axis < rank_of(x) ? x->array.extent.dims[axis] : 1;
}

/* A mask of the axes from @first up to @end. */
static inline unsigned axes_between(size_t first, size_t end)
{
	return (1U << end) - (1U << MIN(first, end));
}

/* Of two sizes. If it is too large for a size, it stays so, and does not overflow. */
static inline int64_t size_product(int64_t a, int64_t b)
{
	return (int64_t)MAX(MIN((__int128)a * b, 2 * MAX_COUNT), -1);
}

/* Fails with this message unless @condition holds. True if nothing has failed so far. */
bool require(struct lowering *l, bool condition, const char *format, ...) PRINTF_LIKE(3, 4);

/* These end a lowering: the tensors are the node's outputs. One that it lacks may be NULL. */
int become_all(struct lowering *l, struct tensor *const *results, size_t count, struct error *err);
int become(struct lowering *l, struct tensor *result, struct error *err);

/* A node of any operation. Set its parameters through *@params, which is always there. */
struct tensor *operation(struct lowering *l, const struct op *op, void *params,
			 const struct dtype *type, struct extent extent,
			 struct tensor *const *inputs, size_t count);
/* What another lowering gives for these inputs. It sees the node's own attributes, or those given.
 */
struct tensor *lowered(struct lowering *l, lower_function *lower, struct tensor *const *inputs,
		       size_t count);
struct tensor *lowered_with(struct lowering *l, lower_function *lower,
			    const struct node_attribute *attributes, size_t attribute_count,
			    struct tensor *const *inputs, size_t count);

/* Arithmetic. Operands broadcast, and have one type, except for the condition of fn_where. */

struct tensor *number(struct lowering *l, const struct dtype *type, double value);
struct tensor *integer(struct lowering *l, int64_t value);
struct tensor *applied(struct lowering *l, const struct function *function,
		       struct tensor *const *operands, size_t count);
#define apply(l, function, ...) applied(l, function, TENSORS(__VA_ARGS__))
/* For a function whose operands may differ in type. */
struct tensor *applied_as(struct lowering *l, const struct function *function,
			  const struct dtype *type, struct tensor *const *operands, size_t count);
/* With @value, in the type of @x, as the second operand. */
struct tensor *with_number(struct lowering *l, const struct function *function, struct tensor *x,
			   double value);
/* @otherwise where @condition is false. */
struct tensor *masked(struct lowering *l, struct tensor *x, struct tensor *condition,
		      double otherwise);
struct tensor *clipped(struct lowering *l, struct tensor *x, double low, double high);
struct tensor *converted(struct lowering *l, struct tensor *x, const struct dtype *type);

/* These keep the axes of the mask @axes, with a size of 1. */
struct tensor *reduced(struct lowering *l, const struct function *combine, struct tensor *x,
		       unsigned axes);
struct tensor *averaged(struct lowering *l, struct tensor *x, unsigned axes);

/* The int64s from 0 up to @count, along an axis that @later_axes of size 1 follow. */
struct tensor *positions(struct lowering *l, int64_t count, size_t later_axes);

/* Shapes. */

struct tensor *reshaped(struct lowering *l, struct tensor *x, struct extent extent);
/* With the axes @others in place of the @count from @axis on. */
struct tensor *regrouped(struct lowering *l, struct tensor *x, size_t axis, size_t count,
			 struct extent others);
/* With @count axes from @axis on as one. If @count is 0, that is a new one. */
struct tensor *merged(struct lowering *l, struct tensor *x, size_t axis, size_t count);
/* Without the axes of the mask. */
struct tensor *squeezed(struct lowering *l, struct tensor *x, unsigned axes);
/* With @count more axes of size 1 at the end. */
struct tensor *extended(struct lowering *l, struct tensor *x, size_t count);
struct tensor *broadcast(struct lowering *l, struct tensor *x, struct extent extent);
struct tensor *filled(struct lowering *l, const struct dtype *type, struct extent extent,
		      double value);
/* Axis i of the result is axis @order[i] of @x. */
struct tensor *permuted(struct lowering *l, struct tensor *x, const size_t *order, size_t count);
#define permute(l, x, ...) permuted(l, x, LIST_OF(size_t, __VA_ARGS__))
struct tensor *moved(struct lowering *l, struct tensor *x, size_t from, size_t to);
struct tensor *sliced(struct lowering *l, struct tensor *x, size_t axis, int64_t start,
		      int64_t count);
struct tensor *reversed(struct lowering *l, struct tensor *x, size_t axis);
/* Slices of @count from @start on, where all that lies outside @x is @filler. */
struct tensor *framed(struct lowering *l, struct tensor *x, size_t axis, int64_t start,
		      int64_t count, double filler);
/* @count times over: as a whole or, with @each, element by element. */
struct tensor *repeated(struct lowering *l, struct tensor *x, size_t axis, int64_t count,
			bool each);
struct tensor *joined(struct lowering *l, size_t axis, struct tensor *const *pieces, size_t count);
