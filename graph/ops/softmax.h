/* Exponentials, scaled so that those along some axes add up to 1. */
#pragma once

#include "graph/ops/op.h"

struct softmax_params {
	unsigned axes; /* a bit for each */
};

extern const struct op softmax_op;
