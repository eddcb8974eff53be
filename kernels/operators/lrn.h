/* Local response normalisation. */
#include "functions.h"

/* Nearly every model has the exponent 3/4, and roots are far quicker than powers. */
FUNCTION float raised(float base, float exponent)
{
	return exponent == 0.75F ? square_root(base) * square_root(square_root(base))
				 : real_power(base, exponent);
}

COMPUTE
{
	EACH_LANE {
		float squares = 0;

		UNROLLED
		for (offset step = -BEFORE; step <= AFTER; step++) {
			float value = CHANNEL(lane) + step >= 0 && CHANNEL(lane) + step < CHANNELS
					      ? x[X_AT(lane) + step * CHANNEL_STEP]
					      : 0;

			squares = MULTIPLY_ADD(value, value, squares);
		}
		y[Y_AT(lane)] = x[X_AT(lane)] / raised(MULTIPLY_ADD(squares, ALPHA, BIAS), BETA);
	}
}
