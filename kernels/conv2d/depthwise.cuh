/* A thread takes a run of channels for ROWS neighbouring pixels, which share their loads. */
#pragma once

constexpr size_t WORKSPACE_SIZE = 0;
constexpr int RUN = longest_run(CHANNELS | X_PITCH | X_START | Y_PITCH | Y_START);
constexpr offset STRIPS = DIVIDE_UP(OUT_W, ROWS);
/* The launch has threads enough for the longest run that the channels allow. */
constexpr int LONGEST_RUN = longest_run(CHANNELS);
constexpr offset STRIP_THREADS = BATCH * OUT_H * STRIPS * (CHANNELS / LONGEST_RUN);

/*
 * Adds one row of taps. @x is at that row's first pixel, and @weights at its first tap. Padding is
 * multiplied as zeros, which matters if a weight is not finite.
 */
INLINE void add_taps(run<sum, RUN> *sums, const real *x, const real *weights, offset left,
		     bool has_row)
{
	UNROLLED
	for (int s = 0; s < SHAPE_S; s++) {
		run<real, RUN> tap = load_run<RUN>(weights + s * B_COLUMNS);

		UNROLLED
		for (int pixel = 0; pixel < ROWS; pixel++) {
			offset column = left + (pixel * SHAPE_STRIDE_W + s * SHAPE_DILATION_W);
			run<real, RUN> values = {};

			if (has_row && column >= 0 && column < IN_W)
				values = load_run<RUN>(x + column * X_PITCH);
			UNROLLED
			for (int i = 0; i < RUN; i++)
				sums[pixel].at[i] += values.at[i] * tap.at[i];
		}
	}
}

LOOSE_KERNEL void conv2d(PARAMETERS)
{
	offset strip = thread_number() / (CHANNELS / LONGEST_RUN),
	       first = thread_number() % (CHANNELS / LONGEST_RUN) * LONGEST_RUN;
	offset image = strip / (STRIPS * OUT_H), row = strip / STRIPS % OUT_H,
	       column = strip % STRIPS * ROWS;
	const auto result = results{ y, BIAS, RESIDUAL }(0);

	for (offset channel = first; channel < first + LONGEST_RUN && image < BATCH;
	     channel += RUN) {
		run<sum, RUN> sums[ROWS] = {};

		UNROLLED
		for (int r = 0; r < SHAPE_R; r++)
			add_taps(sums, x + X_START + IN_PIXEL(image, IN_ROW(row, r), 0) + channel,
				 packed + r * SHAPE_S * B_COLUMNS + channel, IN_COLUMN(column, 0),
				 HAS_ROW(IN_ROW(row, r)));
		UNROLLED
		for (int pixel = 0; pixel < ROWS; pixel++)
			if (OUT_W % ROWS == 0 || column + pixel < OUT_W)
				result.store_piece<RUN>(OUT_PIXEL(image, row, column + pixel) +
								channel,
							channel, sums[pixel].at);
	}
}
