/* Any matrix product, by its definition. Those of floats go to the built-in task instead. */
#include "dialect.h"

COMPUTE
{
	Y_TYPE sums[LANES] = { 0 };

	for (offset p = 0; p < DEPTH; p++)
		EACH_LANE
			sums[lane] += a[A_AT(lane) + p * A_STEP] * b[B_AT(lane) + p * B_STEP];
	EACH_LANE
		y[Y_AT(lane)] = sums[lane];
}
