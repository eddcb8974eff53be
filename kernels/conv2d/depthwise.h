/*
 * One filter for each channel: every lane has its own. The compiler loads each pixel of a row once
 * for all the taps that meet it. Memory sets the pace, so it is gone through in order.
 */
#pragma once

#include "rows.h"
#include "sweep.h"

INLINE void add_filter_row(const struct tile_form form, enum padding padding, vector sums[][NV],
			   const real *x_row, offset column, const real *w)
{
	UNROLLED
	for (int j = 0; j < vectors_in(form); j++) {
		UNROLLED
		for (int i = 0; i < form.rows; i++) {
			UNROLLED_BY(WIDEST_UNROLLED_FILTER)
			for (offset s = 0; s < SHAPE_S; s++) {
				offset at = IN_COLUMN(column + i, s);

				if (padding == NO_PADDING || HAS_COLUMN(at))
					sums[i][j] += load_lanes(x_row + at * CHANNELS + j * LANES,
								 lanes_in(form, j)) *
						      *(const vector *)(w + s * NR + j * LANES);
			}
		}
	}
}

INLINE void convolve_tile(size_t pixels, size_t width, enum padding padding,
			  const struct layer *layer, offset line, offset column, size_t panel,
			  const real *later)
{
	const struct tile_form form = { .rows = (int)pixels, .width = width, .c_row = FILTERS };
	size_t start = (size_t)OUT_PIXEL(0, line, column);
	vector sums[MR][NV];

	(void)later;
	start_tile(form, sums, layer->y + start + first_filter(panel));
	UNROLLED_BY(KU)
	for (offset r = 0; r < SHAPE_R; r++) {
		offset row = IN_ROW(line % OUT_H, r);

		if (HAS_ROW(row))
			add_filter_row(form, padding, sums,
				       layer->x + IN_PIXEL(line / OUT_H, row, 0) +
					       first_filter(panel),
				       column, layer->w + panel * PANEL_SIZE + r * SHAPE_S * NR);
	}
	write_tile(form, sums, layer, start, panel);
}
