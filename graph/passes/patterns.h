/* For recognising what exporters write. These pass NULL through, so a pattern is one expression. */
#pragma once

#include "graph/ops/map.h"

/* Operand @index, if @tensor is the result of @function. */
static inline struct tensor *operand(const struct tensor *tensor, const struct function *function,
				     size_t index)
{
	return tensor && node_function(tensor->producer) == function
		       ? tensor->producer->inputs[index]
		       : NULL;
}

/* The first input, if @tensor is the result of @op. */
static inline struct tensor *source_of(const struct tensor *tensor, const struct op *op)
{
	return tensor && tensor->producer && tensor->producer->op == op
		       ? tensor->producer->inputs[0]
		       : NULL;
}

/* Of a sum or a product with a constant: the other operand. */
static inline struct tensor *beside_constant(const struct tensor *tensor,
					     const struct function *function,
					     struct tensor **constant)
{
	size_t at = operand(tensor, function, 1) && operand(tensor, function, 1)->role == CONSTANT;

	*constant = operand(tensor, function, at);
	return *constant && (*constant)->role == CONSTANT ? operand(tensor, function, !at) : NULL;
}

/* NaN for anything but a constant scalar, so that no comparison with it holds. */
static inline double number_in(const struct tensor *tensor)
{
	return tensor && tensor_is_scalar_constant(tensor) ? array_real(&tensor->array, 0)
							   : __builtin_nan("");
}

static inline bool same_extent(const struct tensor *a, const struct tensor *b)
{
	return extent_equal(&a->array.extent, &b->array.extent);
}

/* Of axis @back from the end, where 1 is the last. 1 if there is no such axis. */
static inline int64_t size_from_end(const struct extent *extent, size_t back)
{
	return back <= extent->rank ? extent->dims[extent->rank - back] : 1;
}
