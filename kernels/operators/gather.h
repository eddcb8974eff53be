/* The lanes share one index. A bad one is reported, and reads nothing outside x. */
#include "dialect.h"

COMPUTE
{
	int64 index = indices[INDICES_AT(0)];

	index += index < 0 ? SIZE : 0;
	if (index < 0 || index >= SIZE) {
		*fault = 1;
		index = 0;
	}
	EACH_LANE
		y[Y_AT(lane)] = x[X_AT(lane) + (offset)index * STEP];
}
