/* The largest value in each window, or the mean. NaN is the largest, and the first wins a tie. */
#pragma once

#include "graph/ops/window.h"

struct pool_params {
	struct window window;
	bool averages, counts_padding, has_column_major_indices;
	bool only_sums; /* of one that averages */
};

/* It gives the values, and perhaps the indices of the maxima. */
extern const struct op pool_op;
