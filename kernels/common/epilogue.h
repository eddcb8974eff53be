/* What happens to a result while it is still at hand: bias, residual, then activation. */
#pragma once

#include "activation.h"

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

INLINE vector with_addends(vector sums, __attribute__((unused)) struct addends addends,
			   __attribute__((unused)) int lanes)
{
#if SHAPE_BIAS
	sums += load_lanes(addends.bias, lanes);
#endif
#if ACTIVATION_IS(gate)
	sums *= load_lanes(addends.residual, lanes);
#elif SHAPE_RESIDUAL
	sums += load_lanes(addends.residual, lanes);
#endif
	return sums;
}

/*
 * A long activation would crowd the sums out of their registers, and be compiled once for each.
 * So finish() leaves it out, and activate_stored() applies it while the tile is in the L1 cache.
 */
#if ACTIVATION_IS_BRIEF

#define finish(sums, addends, lanes) activated(with_addends(sums, addends, lanes))
#define activate_stored(c, pitch, rows, width) ((void)0)

#else

#define finish with_addends

__attribute__((noinline)) static void activate_stored(real *c, size_t pitch, size_t rows,
						      size_t width)
{
	for (size_t j = 0; j < width; j += LANES) {
		int lanes = (int)SMALLER(width - j, LANES);

		for (real *at = c + j; at < c + j + rows * pitch; at += pitch)
			store_lanes(at, activated(load_lanes(at, lanes)), lanes);
	}
}

#endif
