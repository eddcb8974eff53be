/* A convolution, as in conv2d.c, but of images of any size. The filters' shape is fixed. */
#include "tiles.h"

#define CHANNELS (SHAPE_C / SHAPE_GROUPS)
#define FILTERS (SHAPE_K / SHAPE_GROUPS)
#define TAPS (SHAPE_R * SHAPE_S)
#define PIXELS (SHAPE_N * SHAPE_Y_H * SHAPE_Y_W)
#define IS_DEPTHWISE (CHANNELS == 1 && FILTERS == 1)

/* Padding is multiplied too, which matters if a weight is not finite. */
static const real zeros[SHAPE_C];

/* Where a pixel's window starts. */
struct corner {
	const real *image;
	offset top, left;
};

INLINE struct corner corner_of(sizes open_sizes, const real *x, offset pixel)
{
	offset line = pixel / SHAPE_Y_W;

	return (struct corner){ x + line / SHAPE_Y_H * SHAPE_H * SHAPE_W * SHAPE_X_PITCH,
				line % SHAPE_Y_H * SHAPE_STRIDE_H - SHAPE_PAD_TOP,
				pixel % SHAPE_Y_W * SHAPE_STRIDE_W - SHAPE_PAD_LEFT };
}

INLINE const real *pixel_under(sizes open_sizes, const struct corner *corner, offset tap)
{
	offset row = corner->top + tap / SHAPE_S * SHAPE_DILATION_H;
	offset column = corner->left + tap % SHAPE_S * SHAPE_DILATION_W;

	return row < 0 || row >= SHAPE_H || column < 0 || column >= SHAPE_W
		       ? zeros
		       : corner->image + (row * SHAPE_W + column) * SHAPE_X_PITCH;
}

/* The filters from @first on, of one group. With one for each channel, groups lie side by side. */
INLINE void convolve_tile(struct width width, sizes open_sizes, const struct job *job,
			  const struct corner *corners, offset pixel, offset first)
{
	vector sums[MR][NV];

	clear_tile(width, sums);
	UNROLLED_BY(1)
	for (offset tap = 0; tap < TAPS; tap++) {
		const real *weights = job->b + tap * CHANNELS * SHAPE_K + first, *rows[MR];

		UNROLLED
		for (int i = 0; i < MR; i++) {
			rows[i] = pixel_under(open_sizes, &corners[i], tap) +
				  first / FILTERS * CHANNELS;
			UNROLLED
			for (int j = 0; j < width.vectors * IS_DEPTHWISE; j++)
				sums[i][j] += load_lanes(rows[i] + j * LANES, lanes_at(width, j)) *
					      load_lanes(weights + j * LANES, lanes_at(width, j));
		}
		if (!IS_DEPTHWISE)
			add_products(width, sums, rows, 1, weights, SHAPE_K, CHANNELS);
	}
	store_tile(width, sums, PIXELS - pixel,
		   addends_at(job->addends, pixel * SHAPE_Y_PITCH, first),
		   job->c + pixel * SHAPE_Y_PITCH + first, SHAPE_Y_PITCH, 1, 1);
}

/* All filters, at MR pixels. */
static void do_item(sizes open_sizes, const struct job *job, offset item)
{
	const offset together = IS_DEPTHWISE ? SHAPE_K : FILTERS;
	struct corner corners[MR];

	for (int i = 0; i < MR; i++)
		corners[i] = corner_of(open_sizes, job->a, SMALLER(item * MR + i, PIXELS - 1));
	for (offset group = 0; group < SHAPE_K; group += together) {
		offset first = group;

		for (; first + NR <= group + together; first += NR)
			convolve_tile((struct width){ NV, LANES }, open_sizes, job, corners,
				      item * MR, first);
		if (together % NR)
			WITH_WIDTH(together % NR, convolve_tile, open_sizes, job, corners,
				   item * MR, first);
	}
}

void operate(sizes open_sizes, const real *x, const real *packed,
	     BIAS_PARAMETER RESIDUAL_PARAMETER real *y)
{
	do_job((struct job){ open_sizes, x, packed, { BIAS, RESIDUAL }, y, DIVIDE_UP(PIXELS, MR) },
	       (double)PIXELS * SHAPE_K * TAPS * CHANNELS);
}

/* By tap, channel and filter. */
void pack_weights(const real *weights, real *packed)
{
	for (offset tap = 0; tap < TAPS; tap++)
		for (offset channel = 0; channel < CHANNELS; channel++)
			for (offset filter = 0; filter < SHAPE_K; filter++)
				*packed++ = weights[(filter * CHANNELS + channel) * TAPS + tap];
}
