/* Local response normalisation. */
#include "functions.h"

COMPUTE
{
	EACH_LANE {
		float squares = 0, base, root;

		UNROLLED
		for (offset step = -BEFORE; step <= AFTER; step++) {
			float value = CHANNEL(lane) + step >= 0 && CHANNEL(lane) + step < CHANNELS
					      ? x[X_AT(lane) + step * CHANNEL_STEP]
					      : 0;

			squares = MULTIPLY_ADD(value, value, squares);
		}
		base = MULTIPLY_ADD(squares, ALPHA, BIAS);
		/* Nearly every model has this exponent, and roots are far quicker than powers. */
		root = square_root(base);
		y[Y_AT(lane)] = x[X_AT(lane)] /
				(BETA == 0.75F ? root * square_root(root) : real_power(base, BETA));
	}
}
