/* The mean along some axes, which the result keeps with a size of 1. */
#pragma once

#include "graph/ops/op.h"

struct mean_params {
	unsigned axes; /* a bit for each */
};

extern const struct op mean_op;
