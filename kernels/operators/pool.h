/* The largest value in a window, perhaps with its index, or the mean. */
#include "window.h"

/* NaN stays NaN. */
#define WINS(value, largest) (((value) > (largest)) | ((value) != (value)))

/* Rounding up can take a window even beyond the padding. */
#define PADDED_TAPS(axis) \
	taps_before(PADDED_END_##axis - ORIGIN_##axis(0), TAPS_##axis, DILATION_##axis)

FUNCTION offset taps_before(offset end, offset taps, offset dilation)
{
	return end > (taps - 1) * dilation ? taps : (end + dilation - 1) / dilation;
}

typedef NUMBER_TYPE number;

COMPUTE
{
	number pooled[LANES];
	offset counted = 0;
#ifdef INDICES_AT
	offset where[LANES] = { 0 };
#endif

	EACH_LANE
		pooled[lane] = AVERAGES ? 0 : -INFINITY;
	EACH_TAP_ON_INPUT
	{
		counted++;
		EACH_LANE {
			number value = x[X_AT(lane) + TAP_IN(X)];

#ifdef INDICES_AT
			/* Of equals the first wins, even if it is NaN or minus infinity. */
			if (counted == 1 ||
			    (WINS(value, pooled[lane]) && pooled[lane] == pooled[lane]))
				where[lane] = TAP_IN(INDEX);
#endif
			pooled[lane] = AVERAGES			   ? pooled[lane] + value
				       : WINS(value, pooled[lane]) ? value
								   : pooled[lane];
		}
	}
	if (COUNTS_PADDING)
		counted = PADDED_TAPS(0) * PADDED_TAPS(1) * PADDED_TAPS(2);
	EACH_LANE {
		y[Y_AT(lane)] = (Y_TYPE)(DIVIDES && counted > 0	  ? pooled[lane] / (number)counted
					 : counted > 0 || IS_REAL ? pooled[lane]
								  : 0);
#ifdef INDICES_AT
		indices[INDICES_AT(lane)] = FIRST_INDEX(lane) + where[lane];
#endif
	}
}
