/* Layer normalisation along some axes. */
#pragma once

#include "graph/ops/op.h"

struct layer_norm_params {
	unsigned axes; /* a bit for each */
	float epsilon;
};

/* It takes x, a scale and perhaps a shift. It gives y, the mean and 1 / the deviation. */
extern const struct op layer_norm_op;
