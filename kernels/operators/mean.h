/* The mean of each run. With several lanes, the runs lie side by side in memory. */
#include "runs.h"

#if IS_REAL
typedef float sum;
#define DIVISOR ((float)LENGTH)
#else
typedef int64 sum;
#define DIVISOR LARGER(LENGTH, 1)
#endif

/* Sums of sums stay accurate over a large image. */
#define STRETCH 256

COMPUTE
{
	sum sums[LANES] = { 0 };

	if (LANES == 1)
		REDUCE(sum, sums[0], PLUS, OF(x, X));
	for (offset start = 0; LANES > 1 && start < LENGTH; start += STRETCH) {
		sum stretch[LANES] = { 0 };

		for (offset i = start; i < AT_MOST(start + STRETCH, LENGTH); i++)
			EACH_LANE
				stretch[lane] += x[X_AT(lane) + X_ALONG(i)];
		EACH_LANE
			sums[lane] += stretch[lane];
	}
	EACH_LANE
		y[Y_AT(lane)] = (Y_TYPE)(sums[lane] / DIVISOR);
}
