/* What happens to a result while it is still in a register: bias, residual, then activation. */
#pragma once

#include "vector.h"

/* The bias has an element for each column, and the residual is laid out as the output is. */
struct addends {
	const real *bias, *residual;
};

/* Those of the output's element @row_start + @column. */
INLINE struct addends addends_at(struct addends all, size_t row_start, size_t column)
{
	return (struct addends){ SHAPE_BIAS ? all.bias + column : NULL,
				 SHAPE_RESIDUAL ? all.residual + row_start + column : NULL };
}

INLINE vector replace(vector values, vector_of_integers where, real with)
{
	return (vector)(((vector_of_integers)values & ~where) |
			((vector_of_integers)((vector){ 0 } + with) & where));
}

/* NaN stays NaN. */
INLINE vector finish(vector sums, struct addends addends, int lanes)
{
	if (SHAPE_BIAS)
		sums += load_lanes(addends.bias, lanes);
	if (SHAPE_RESIDUAL)
		sums += load_lanes(addends.residual, lanes);
	if (ACTIVATION_IS(relu))
		sums = replace(sums, sums < 0, 0);
	if (ACTIVATION_IS(clip)) {
		sums = replace(sums, sums < (real)SHAPE_CLIP_MIN, (real)SHAPE_CLIP_MIN);
		sums = replace(sums, sums > (real)SHAPE_CLIP_MAX, (real)SHAPE_CLIP_MAX);
	}
	return sums;
}
