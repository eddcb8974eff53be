/*
 * Gives one axis another size. The inputs are the data and two tables, with a row for each position
 * of the result: the positions that it is a sum of, which must be valid, and their weights. Without
 * weights, it is a copy of the first.
 */
#pragma once

#include "graph/ops/op.h"

struct resample_params {
	size_t axis;
};

extern const struct op resample_op;
