/* Gives each run a mean of 0 and a variance of 1, then scales and shifts it. */
#include "runs.h"

#ifdef SHIFT_AT
#define SHIFT OF(shift, SHIFT)
#else
#define SHIFT 0.0F
#endif

COMPUTE
{
	float mean = 0, squares = 0, factor;

	(void)lanes;
	REDUCE(float, mean, PLUS, OF(x, X));
	mean /= (float)LENGTH;
	REDUCE(float, squares, PLUS, (OF(x, X) - mean) * (OF(x, X) - mean));
	factor = 1 / square_root(squares / (float)LENGTH + EPSILON);
	EACH_ELEMENT
		OF(y, Y) = MULTIPLY_ADD((OF(x, X) - mean) * factor, OF(scale, SCALE), SHIFT);
#ifdef MEANS_AT
	means[MEANS_AT(0)] = mean;
#endif
#ifdef FACTORS_AT
	factors[FACTORS_AT(0)] = factor;
#endif
}
