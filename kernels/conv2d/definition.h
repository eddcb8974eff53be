/*
 * For references: one sum of a convolution, by its definition. It has its own arithmetic, so that
 * it shares no mistake with the kernels.
 */
#pragma once

static const long out_h =
	(SHAPE_H + SHAPE_PAD_TOP + SHAPE_PAD_BOTTOM - 1 - (SHAPE_R - 1L) * SHAPE_DILATION_H) /
		SHAPE_STRIDE_H +
	1;
static const long out_w =
	(SHAPE_W + SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT - 1 - (SHAPE_S - 1L) * SHAPE_DILATION_W) /
		SHAPE_STRIDE_W +
	1;
static const long channels = SHAPE_C / SHAPE_GROUPS, filters = SHAPE_K / SHAPE_GROUPS;

/* For element @at of y. */
static inline double sum_at(const FACTOR *x, const FACTOR *w, long at)
{
	long k = at % SHAPE_K, pixel = at / SHAPE_K;
	long top = pixel / out_w % out_h * SHAPE_STRIDE_H - SHAPE_PAD_TOP;
	long left = pixel % out_w * SHAPE_STRIDE_W - SHAPE_PAD_LEFT;
	double sum = 0;

	x += pixel / out_w / out_h * SHAPE_H * SHAPE_W * SHAPE_C + k / filters * channels;
	w += k * channels * SHAPE_R * SHAPE_S;
	for (long r = 0; r < SHAPE_R; r++) {
		for (long s = 0; s < SHAPE_S; s++) {
			long row = top + r * SHAPE_DILATION_H, column = left + s * SHAPE_DILATION_W;
			int is_inside =
				row >= 0 && row < SHAPE_H && column >= 0 && column < SHAPE_W;

			for (long c = 0; c < channels; c++)
				sum += (is_inside ? x[(row * SHAPE_W + column) * SHAPE_C + c]
						  : 0.0) *
				       w[(c * SHAPE_R + r) * SHAPE_S + s];
		}
	}
	return sum;
}
