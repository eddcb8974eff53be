/*
 * One filter for each channel: every lane has its own. The compiler loads each pixel of a row once
 * for all the taps that meet it. A panel goes down the rows, which then stay in the nearest cache.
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
					sums[i][j] += load_lanes(x_row + at * X_PITCH + j * LANES,
								 lanes_in(form, j)) *
						      *(const vector *)(w + s * NR + j * LANES);
			}
		}
	}
}

/* Pixels lie a whole row of channels apart, which some cores do not foresee. */
INLINE void prefetch_next_rows(const struct tile_form form, const real *x, offset line,
			       offset column)
{
	offset last = SMALLER(IN_ROW(line % OUT_H + 1, SHAPE_R - 1), IN_H - 1);

	for (offset row = LARGER(last + 1 - SHAPE_STRIDE_H, 0); row <= last; row++) {
		UNROLLED
		for (offset i = 0; i < form.rows * SMALLER(SHAPE_STRIDE_W, 2); i++) {
			UNROLLED
			for (size_t j = 0; j < form.width; j += LINE)
				__builtin_prefetch(
					x +
					IN_PIXEL(line / OUT_H, row, column * SHAPE_STRIDE_W + i) +
					j);
		}
	}
}

INLINE void convolve_tile(size_t pixels, size_t width, enum padding padding,
			  const struct layer *layer, offset line, offset column, size_t panel,
			  const real *later)
{
	const struct tile_form form = { .rows = (int)pixels, .width = width, .c_row = Y_PITCH };
	size_t start = (size_t)OUT_PIXEL(0, line, column);
	vector sums[MR][NV];

	(void)later;
	if (PREFETCH)
		prefetch_next_rows(form, layer->x + first_filter(panel), line, column);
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
