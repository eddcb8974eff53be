/* The direct method: the filter slides along a row, and what falls on padding is left out. */
#pragma once

#include "rows.h"
#include "sweep.h"

/* Then the taps of one row of the filter lie over one unbroken stretch of x. */
#define TAPS_ADJOIN (SHAPE_DILATION_W == 1 && GROUP_CHANNELS == X_PITCH)

/* Tap @s, for just those pixels of the tile under which it finds @x_row. */
INLINE void add_tap_at_edge(struct tile_form form, vector sums[][NV], const real *x_row,
			    offset column, offset s, const real *w, const real *later)
{
	offset before = IN_COLUMN(column, s), first = DIVIDE_UP(LARGER(-before, 0), SHAPE_STRIDE_W);
	offset end = SMALLER(DIVIDE_UP(LARGER(IN_W - before, 0), SHAPE_STRIDE_W), form.rows);

	form.rows = (int)(end - first);
	if (first < end)
		add_to_tile(form, sums + first, GROUP_CHANNELS,
			    (const real *[]){ x_row + IN_COLUMN(column + first, s) * X_PITCH }, w,
			    NULL, later);
}

INLINE void add_tap(struct tile_form form, enum padding padding, vector sums[][NV],
		    const real *x_row, offset column, offset s, const real *w, const real *later)
{
	const real *rows[MR];

	if (padding == ANY_PADDING &&
	    (IN_COLUMN(column, s) >= IN_W || IN_COLUMN(column + form.rows - 1, s) < 0))
		return;
	form.gathers_a = padding == ANY_PADDING;
	UNROLLED
	for (int i = 0; i < form.rows; i++)
		rows[i] = padding == NO_PADDING || HAS_COLUMN(IN_COLUMN(column + i, s))
				  ? x_row + IN_COLUMN(column + i, s) * X_PITCH
				  : zeros;
	add_to_tile(form, sums,
		    TAPS_ADJOIN && padding == NO_PADDING ? SHAPE_S * CHANNELS : GROUP_CHANNELS,
		    rows, w, NULL, later);
}

INLINE void add_filter_row(struct tile_form form, enum padding padding, vector sums[][NV],
			   const real *x_row, offset column, const real *w, const real *later)
{
	const offset stretches = TAPS_ADJOIN && padding == NO_PADDING ? 1 : SHAPE_S;

	if (padding == KNOWN_PADDING) {
		UNROLLED
		for (offset s = 0; s < SMALLER(SHAPE_S, WIDEST_UNROLLED_FILTER); s++)
			add_tap_at_edge(form, sums, x_row, column, s, w + s * TAP_SIZE,
					later + FETCHED(s * GROUP_CHANNELS));
		return;
	}
	UNROLLED_BY(1)
	for (offset s = 0; s < stretches; s++)
		add_tap(form, padding, sums, x_row, column, s, w + s * TAP_SIZE,
			later + FETCHED(s * GROUP_CHANNELS));
}

INLINE void convolve_tile(size_t pixels, size_t width, enum padding padding,
			  const struct layer *layer, offset line, offset column, size_t panel,
			  const real *later)
{
	const struct tile_form form = form_of(pixels, width);
	size_t start = (size_t)OUT_PIXEL(0, line, column);
	vector sums[MR][NV];

	start_tile(form, sums, layer->y + start + first_filter(panel));
	UNROLLED_BY(1)
	for (offset r = 0; r < SHAPE_R; r++) {
		offset row = IN_ROW(line % OUT_H, r);

		if (HAS_ROW(row))
			add_filter_row(
				form, padding, sums,
				layer->x + IN_PIXEL(line / OUT_H, row, 0) + first_channel(panel),
				column, layer->w + panel * PANEL_SIZE + r * SHAPE_S * TAP_SIZE,
				later + FETCHED(r * SHAPE_S * GROUP_CHANNELS));
	}
	write_tile(form, sums, layer, start, panel);
}
