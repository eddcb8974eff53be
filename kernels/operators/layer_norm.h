/*
 * Gives each run a mean of 0 and a variance of 1, then scales and shifts it. With AS_WRITTEN, it
 * rounds at the same steps as the separate nodes that it may stand for.
 */
#include "runs.h"

#ifdef SHIFT_AT
#define SHIFT OF(shift, SHIFT)
#else
#define SHIFT 0.0F
#endif

#if AS_WRITTEN
#define DIVIDED(centred) ((centred) / deviation)
#else
#define DIVIDED(centred) ((centred) * (1 / deviation))
#endif

COMPUTE
{
	Y_TYPE mean = 0, squares = 0, deviation;

	(void)lanes;
	REDUCE(Y_TYPE, mean, PLUS, OF(x, X));
	mean /= (Y_TYPE)LENGTH;
	REDUCE(Y_TYPE, squares, PLUS, (OF(x, X) - mean) * (OF(x, X) - mean));
	deviation = square_root(squares / (Y_TYPE)LENGTH + EPSILON);
	EACH_ELEMENT
		OF(y, Y) = DIVIDED(OF(x, X) - mean) * OF(scale, SCALE) + SHIFT;
#ifdef MEANS_AT
	means[MEANS_AT(0)] = mean;
#endif
#ifdef FACTORS_AT
	factors[FACTORS_AT(0)] = 1 / deviation;
#endif
}
