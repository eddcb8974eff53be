/*
 * The direct method, and depthwise. A tile is MR neighbours in one row of y. So away from the
 * padding its inputs lie at fixed distances, and taps share them. Padding is multiplied as zeros,
 * which matters if a weight is not finite.
 */
#pragma once

#include "pixels.cl"

/* Its first pixel, and the first of its filters within the part. */
struct place {
	offset image, row, column, filter;
};

#if IS_DEPTHWISE

/* Vectors run along the channels of x too, so nothing is broadcast. */
INLINE void add_tap(struct operands operands, vector sums[MR][NV], struct place place, int r, int s,
		    bool is_clear)
{
	global const real *w = column_of_b(operands, place.filter) + (r * SHAPE_S + s) * B_STEP;
	offset row_start = IN_PIXEL(place.image, IN_ROW(place.row, r), 0) + place.filter;

	UNROLLED
	for (int j = 0; j < NV; j++) {
		vector weight = load_vector(w + j * VW);

		UNROLLED
		for (int i = 0; i < MR; i++) {
			offset column = IN_COLUMN(place.column + i, s);
			offset at = row_start + column * X_PITCH + j * VW;

			if (is_clear || (HAS_ROW(IN_ROW(place.row, r)) && HAS_COLUMN(column)))
				sums[i][j] += load_vector(operands.x + at) * weight;
			else
				sums[i][j] += (real)0 * weight;
		}
	}
}

#else

INLINE void add_tap(struct operands operands, vector sums[MR][NV], struct place place, int r, int s,
		    bool is_clear)
{
	global const real *a[MR];

	UNROLLED
	for (int i = 0; i < MR; i++) {
		offset column = IN_COLUMN(place.column + i, s);

		a[i] = channels_at(operands, place.image, IN_ROW(place.row, r), column,
				   is_clear ||
					   (HAS_ROW(IN_ROW(place.row, r)) && HAS_COLUMN(column)));
	}
	add_run(sums, a, column_of_b(operands, place.filter) + (r * SHAPE_S + s) * RUN * B_STEP);
}

#endif

/* @is_clear says that no tap reaches the padding. */
INLINE void add_taps(struct operands operands, vector sums[MR][NV], struct place place,
		     bool is_clear)
{
	for (int r = 0; r < SHAPE_R; r++) {
#if IS_DEPTHWISE && SHAPE_S <= 7
		UNROLLED
#endif
		for (int s = 0; s < SHAPE_S; s++)
			add_tap(operands, sums, place, r, s, is_clear);
	}
}

KERNEL void conv2d(PARAMETERS)
{
	struct operands operands = { x + X_START, packed, { y + Y_START, BIAS, RESIDUAL } };
	offset line = OWN_ROW / ROUND_UP(OUT_W, MR), own_column = OWN_ROW % ROUND_UP(OUT_W, MR);
	struct place place = { line / OUT_H, line % OUT_H, MOVED_INSIDE(own_column, MR, OUT_W),
			       MOVED_INSIDE(OWN_COLUMN, NR, B_COLUMNS) };
	vector sums[MR][NV];

	if (OWN_ROW >= M || OWN_COLUMN >= N)
		return;
	clear_tile(sums);
	if (HAS_ROW(IN_ROW(place.row, 0)) && HAS_ROW(IN_ROW(place.row, SHAPE_R - 1)) &&
	    HAS_COLUMN(IN_COLUMN(place.column, 0)) &&
	    HAS_COLUMN(IN_COLUMN(place.column + MR - 1, SHAPE_S - 1)))
		add_taps(operands, sums, place, true);
	else
		add_taps(operands, sums, place, false);
	store_tile(operands, sums, line * OUT_W + place.column, own_column - place.column,
		   place.filter);
}
