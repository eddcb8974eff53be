/* What every conv2d is checked against: the definition, summed in double precision. */
#include "../common/reference.h"

/* Its own arithmetic too, so that it shares no mistake with the kernels. */
static const long out_h =
	(SHAPE_H + SHAPE_PAD_TOP + SHAPE_PAD_BOTTOM - 1 - (SHAPE_R - 1L) * SHAPE_DILATION_H) /
		SHAPE_STRIDE_H +
	1;
static const long out_w =
	(SHAPE_W + SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT - 1 - (SHAPE_S - 1L) * SHAPE_DILATION_W) /
		SHAPE_STRIDE_W +
	1;
static const long channels = SHAPE_C / SHAPE_GROUPS, filters = SHAPE_K / SHAPE_GROUPS;

static double weigh(const real *image, const real *filter, long top, long left)
{
	double sum = 0;

	for (long r = 0; r < SHAPE_R; r++) {
		for (long s = 0; s < SHAPE_S; s++) {
			long row = top + r * SHAPE_DILATION_H, column = left + s * SHAPE_DILATION_W;
			int is_inside =
				row >= 0 && row < SHAPE_H && column >= 0 && column < SHAPE_W;

			for (long c = 0; c < channels; c++)
				sum += (is_inside ? image[(row * SHAPE_W + column) * SHAPE_C + c]
						  : 0.0) *
				       filter[(c * SHAPE_R + r) * SHAPE_S + s];
		}
	}
	return sum;
}

void conv2d_reference(const real *x, const real *w, BIAS_PARAMETER RESIDUAL_PARAMETER real *y,
		      const real *workspace)
{
	(void)workspace;
	for (long at = 0; at < SHAPE_N * out_h * out_w * SHAPE_K; at++) {
		long k = at % SHAPE_K, pixel = at / SHAPE_K;
		long image = pixel / out_w / out_h, row = pixel / out_w % out_h,
		     column = pixel % out_w;
		double sum = weigh(x + image * SHAPE_H * SHAPE_W * SHAPE_C + k / filters * channels,
				   w + k * channels * SHAPE_R * SHAPE_S,
				   row * SHAPE_STRIDE_H - SHAPE_PAD_TOP,
				   column * SHAPE_STRIDE_W - SHAPE_PAD_LEFT);

		y[at] = finish(sum, BIAS, (size_t)k, RESIDUAL, (size_t)at);
	}
}
