/* Each run's elements, combined. With several lanes, the runs lie side by side in memory. */
#include "runs.h"

typedef TOTAL_TYPE total;

/* Sums of sums stay accurate over a large image. */
#define STRETCH 256

#ifdef CENTRE_AT
#define ELEMENT(lane) ((total)x[X_AT(lane) + X_ALONG(i)] - centre[CENTRE_AT(lane)])
#else
#define ELEMENT(lane) ((total)x[X_AT(lane) + X_ALONG(i)])
#endif
#if SQUARES
#define TERM(lane) (ELEMENT(lane) * ELEMENT(lane))
#else
#define TERM ELEMENT
#endif

COMPUTE
{
	total totals[LANES];

	EACH_LANE
		totals[lane] = IDENTITY;
	if (LANES == 1)
		REDUCE(total, totals[0], COMBINE, TERM(0));
	for (offset start = 0; LANES > 1 && start < LENGTH; start += STRETCH) {
		total stretch[LANES];

		EACH_LANE
			stretch[lane] = IDENTITY;
		for (offset i = start; i < AT_MOST(start + STRETCH, LENGTH); i++)
			EACH_LANE
				stretch[lane] = COMBINE(stretch[lane], TERM(lane));
		EACH_LANE
			totals[lane] = COMBINE(totals[lane], stretch[lane]);
	}
	EACH_LANE
		y[Y_AT(lane)] = (Y_TYPE)(totals[lane] / (total)DIVISOR);
}
