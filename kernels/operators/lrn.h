/* Local response normalisation. */
#include "functions.h"

/* Nearly every model has the exponent 3/4, and roots are far quicker than powers. */
FUNCTION Y_TYPE raised(Y_TYPE base, Y_TYPE exponent)
{
	return exponent == 0.75F ? square_root(base) * square_root(square_root(base))
				 : real_power(base, exponent);
}

COMPUTE
{
	EACH_LANE {
		Y_TYPE squares = 0;

		UNROLLED
		for (offset step = -BEFORE; step <= AFTER; step++) {
			Y_TYPE value = CHANNEL(lane) + step >= 0 && CHANNEL(lane) + step < CHANNELS
					       ? x[X_AT(lane) + step * CHANNEL_STEP]
					       : 0;

			squares += value * value;
		}
		y[Y_AT(lane)] = x[X_AT(lane)] / raised(squares * ALPHA + BIAS, BETA);
	}
}
