/* The matrix product, for the operators that are built on it. */
#pragma once

#include "graph/onnx/lower/build.h"

lower_function lower_matmul;

static inline struct tensor *multiplied(struct lowering *l, struct tensor *a, struct tensor *b)
{
	return lowered(l, lower_matmul, TENSORS(a, b));
}
