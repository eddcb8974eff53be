/* Slices picked by an array of indices. The inputs are the data and the indices. */
#pragma once

#include "graph/ops/op.h"

struct gather_params {
	size_t axis;
};

extern const struct op gather_op;
