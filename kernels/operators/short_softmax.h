/* The softmax of runs that are too short for vectors. These go across the runs instead. */
#include "runs.h"

COMPUTE
{
	Y_TYPE values[LONGEST][LANES], largest[LANES], sums[LANES];

	EACH_LANE {
		largest[lane] = -INFINITY;
		sums[lane] = 0;
	}
	EACH_ELEMENT {
		EACH_LANE {
			values[i][lane] = x[X_AT(lane) + X_ALONG(i)];
			largest[lane] = LARGER(largest[lane], values[i][lane]);
		}
	}
	EACH_ELEMENT {
		EACH_LANE {
			values[i][lane] = exponential(values[i][lane] - largest[lane]);
			sums[lane] += values[i][lane];
		}
	}
	EACH_LANE
		sums[lane] = 1 / sums[lane];
	EACH_ELEMENT
		EACH_LANE
			y[Y_AT(lane) + Y_ALONG(i)] = values[i][lane] * sums[lane];
}
