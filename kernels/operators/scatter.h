/* A lane has all the elements that its updates can reach, so it applies them in order. */
#include "functions.h"
#include "indices.h"

COMPUTE
{
	for (offset i = 0; i < LENGTH; i++)
		EACH_LANE
			y[Y_AT(lane) + Y_ALONG(i)] = x[X_AT(lane) + X_ALONG(i)];
	for (offset i = 0; i < UPDATE_COUNT; i++) {
		EACH_LANE {
			offset first = INDICES_AT(lane) + i * INDICES_STEP;
			offset at = Y_AT(lane) INDEXED_AXES(PLUS_PLACE);

			y[at] = COMBINE(y[at], updates[UPDATES_AT(lane) + i * UPDATES_STEP]);
		}
	}
}
