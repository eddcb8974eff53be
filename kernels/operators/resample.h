/* A weighted sum of a few elements along one axis, or without weights a copy of one. */
#include "dialect.h"

#define SOURCE(tap) x[X_AT(lane) + (offset)sources[SOURCES_AT(lane) + (tap)*SOURCES_STEP] * STEP]
#define WEIGHT(tap) weights[WEIGHTS_AT(lane) + (tap)*WEIGHTS_STEP]

COMPUTE
{
	EACH_LANE {
#ifdef WEIGHTS_AT
		Y_TYPE sum = 0;

		UNROLLED
		for (offset tap = 0; tap < TAPS; tap++)
			sum += SOURCE(tap) * WEIGHT(tap);
		y[Y_AT(lane)] = sum;
#else
		y[Y_AT(lane)] = SOURCE(0);
#endif
	}
}
