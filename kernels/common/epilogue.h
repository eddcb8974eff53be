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

/* The @upper or the lower bound. NaN stays NaN. */
INLINE vector bounded(vector values, real bound, int upper)
{
	vector bounds = (vector){ 0 } + bound;
	vector_of_integers beyond = upper ? values > bounds : values < bounds;

#if VEC == 32 && defined(__AVX__)
	/* One instruction, which compilers do not find in the other form. */
	typedef float words __attribute__((vector_size(32)));

	if (sizeof(real) == sizeof(float))
		return (vector)(upper ? __builtin_ia32_minps256((words)bounds, (words)values)
				      : __builtin_ia32_maxps256((words)bounds, (words)values));
#endif
	return (vector)(((vector_of_integers)values & ~beyond) |
			((vector_of_integers)bounds & beyond));
}

INLINE vector finish(vector sums, struct addends addends, int lanes)
{
	if (SHAPE_BIAS)
		sums += load_lanes(addends.bias, lanes);
	if (SHAPE_RESIDUAL)
		sums += load_lanes(addends.residual, lanes);
	if (ACTIVATION_IS(relu))
		sums = bounded(sums, 0, 0);
	if (ACTIVATION_IS(clip))
		sums = bounded(bounded(sums, (real)SHAPE_CLIP_MIN, 0), (real)SHAPE_CLIP_MAX, 1);
	return sums;
}
