/* Any convolution, by its definition. Those of images go to the built-in task instead. */
#include "window.h"

COMPUTE
{
	offset first = FILTER(0) / GROUP_FILTERS * GROUP_CHANNELS;
	Y_TYPE sum = 0;

	(void)lanes;
	EACH_TAP {
		offset tap = tap_0 * W_STEP_0 + tap_1 * W_STEP_1 + tap_2 * W_STEP_2;
		/* Padding is multiplied too, which matters if a weight is not finite. */
		int is_inside = IS_INSIDE(0) && IS_INSIDE(1) && IS_INSIDE(2);

		for (offset c = 0; c < GROUP_CHANNELS; c++)
			sum += (is_inside ? x[X_AT(0) + TAP_IN(X) + (first + c) * X_CHANNEL_STEP]
					  : 0) *
			       w[W_AT(0) + tap + c * W_CHANNEL_STEP];
	}
#ifdef BIAS_AT
	sum += bias[BIAS_AT(0)];
#endif
	y[Y_AT(0)] = sum;
}
