/* Tensors joined along an axis. */
#pragma once

#include "graph/ops/op.h"

struct concat_params {
	size_t axis;
};

extern const struct op concat_op;
