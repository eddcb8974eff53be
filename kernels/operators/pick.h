/* Each element has indices of its own. */
#include "indices.h"

COMPUTE
{
	EACH_LANE {
		offset first = INDICES_AT(lane);

		y[Y_AT(lane)] = x[X_AT(lane) INDEXED_AXES(PLUS_PLACE)];
	}
}
