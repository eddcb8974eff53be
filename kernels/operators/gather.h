/* The lanes share one index. */
#include "indices.h"

COMPUTE
{
	offset index = checked(indices[INDICES_AT(0)], SIZE, fault);

	EACH_LANE
		y[Y_AT(lane)] = x[X_AT(lane) + index * STEP];
}
