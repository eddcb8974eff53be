/* What happens to a result on its way to memory: bias, residual, then activation. */
#pragma once

#include "vector.cl"

/* The bias has an element for each column, and the residual is laid out as the values are. */
struct output {
	global real *values;
	global const real *bias, *residual;
};

/* NaN stays NaN. */
INLINE void store_finished(struct output output, vector sums, size_t row_start, offset column,
			   struct lanes lanes)
{
	if (SHAPE_BIAS)
		sums += load_lanes(output.bias + column, lanes);
	if (SHAPE_RESIDUAL)
		sums += load_lanes(output.residual + row_start + column, lanes);
	if (ACTIVATION_IS(relu))
		sums = sums < (vector)0 ? (vector)0 : sums;
	if (ACTIVATION_IS(clip)) {
		vector low = (real)SHAPE_CLIP_MIN, high = (real)SHAPE_CLIP_MAX;

		sums = sums < low ? low : sums;
		sums = sums > high ? high : sums;
	}
	store_lanes(sums, output.values + row_start + column, lanes);
}
