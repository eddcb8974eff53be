/*
 * Depthwise layers, and others whose groups are narrower than a vector: every lane has its own
 * channels. The compiler loads each pixel of a row once for all the taps that meet it. A tile takes
 * its vectors one after another, so NV costs no registers.
 */
#pragma once

#include "rows.h"
#include "sweep.h"

/* For each of @lanes filters, the channel of its group that has the number @channel. */
INLINE vector load_channels(const real *pixel, int lanes, offset channel)
{
	vector all = load_lanes(pixel, (int)(lanes / GROUP_FILTERS * GROUP_CHANNELS));

#if IS_DEPTHWISE
	(void)channel;
	return all;
#else
	return shuffle(all, all,
		       lane_numbers() / (int)GROUP_FILTERS * (int)GROUP_CHANNELS + (int)channel);
#endif
}

INLINE void add_filter_row(const struct tile_form form, enum padding padding, vector sums[][NV],
			   const real *x_row, offset column, offset channel, const real *w)
{
	UNROLLED
	for (int i = 0; i < form.rows; i++) {
		UNROLLED_BY(WIDEST_UNROLLED_FILTER)
		for (offset s = 0; s < SHAPE_S; s++) {
			offset at = IN_COLUMN(column + i, s);

			if (padding == NO_PADDING || HAS_COLUMN(at))
				sums[i][0] += load_channels(x_row + at * X_PITCH, (int)form.width,
							    channel) *
					      *(const vector *)(w + s * TAP_SIZE + channel * NR);
		}
	}
}

/*
 * A vector's pixels lie a pitch apart, which no core foresees. So with each vector goes its share
 * of the next tile's new rows, in the order of memory.
 */
INLINE void prefetch_next_tile(size_t pixels, const real *x, offset line, offset column, size_t j)
{
	const size_t stretch = pixels * SHAPE_STRIDE_W;
	offset last = SMALLER(IN_ROW(line % OUT_H, SHAPE_R - 1), IN_H - 1);

	x += IN_PIXEL(line / OUT_H, last, (column + (offset)pixels) * SHAPE_STRIDE_W);
	UNROLLED
	for (offset back = 0; back < SMALLER(SHAPE_STRIDE_H, SHAPE_R); back++) {
		UNROLLED
		for (size_t i = 0; i < stretch * LANES; i += LINE)
			__builtin_prefetch(x - back * IN_W * X_PITCH + j * stretch + i);
	}
}

/* The one vector of channels from @filter on, whose weights are at @w. */
INLINE void convolve_vector(size_t pixels, size_t width, enum padding padding,
			    const struct layer *layer, offset line, offset column, size_t filter,
			    const real *w)
{
	const struct tile_form form = { .rows = (int)pixels, .width = width, .c_row = Y_PITCH };
	const real *x = layer->x + filter / GROUP_FILTERS * GROUP_CHANNELS;
	size_t start = (size_t)OUT_PIXEL(0, line, column);
	vector sums[MR][NV];

	start_tile(form, sums, layer->y + start + filter);
	UNROLLED_BY(KU)
	for (offset r = 0; r < SHAPE_R; r++) {
		offset row = IN_ROW(line % OUT_H, r);

		if (!HAS_ROW(row))
			continue;
		UNROLLED_BY(1)
		for (offset channel = 0; channel < GROUP_CHANNELS; channel++)
			add_filter_row(form, padding, sums, x + IN_PIXEL(line / OUT_H, row, 0),
				       column, channel, w + r * SHAPE_S * TAP_SIZE);
	}
	finish_tile(form, sums, addends_at(layer->addends, start, filter));
	store_tile(form, sums, layer->y + start + filter);
	activate_stored(layer->y + start + filter, Y_PITCH, pixels, width);
}

INLINE void convolve_tile(size_t pixels, size_t width, enum padding padding,
			  const struct layer *shared, offset line, offset column, size_t panel,
			  const real *later)
{
	/* A store to y might change the original, for all that the compiler knows. */
	const struct layer layer = *shared;
	const real *w = layer.w + panel * PANEL_SIZE;
	size_t first = first_filter(panel), j = 0;

	(void)later;
	UNROLLED_BY(1)
	for (; j + LANES <= width; j += LANES) {
		if (PREFETCH)
			prefetch_next_tile(pixels, layer.x, line, column, first + j);
		convolve_vector(pixels, LANES, padding, &layer, line, column, first + j, w + j);
	}
	if (width % LANES)
		convolve_vector(pixels, width % LANES, padding, &layer, line, column, first + j,
				w + j);
}
