/*
 * Implicit GEMM: the pixels are the rows of a matrix that is never built. For each tap, a tile
 * points each of its rows at a pixel of x, or at zeros. Tiles run on across rows and images.
 */
#pragma once

#define M ((size_t)PIXELS)
#define TILES ROW_TILES
#define IS_PLAIN_PRODUCT \
	(TAPS == 1 && SHAPE_STRIDE_H == 1 && SHAPE_STRIDE_W == 1 && OUT_H == IN_H && OUT_W == IN_W)

#include "sweep.h"

struct position {
	offset image, row, column;
};

INLINE struct position position_of(size_t pixel)
{
	return (struct position){ (offset)(pixel / (OUT_H * OUT_W)),
				  (offset)(pixel / OUT_W % OUT_H), (offset)(pixel % OUT_W) };
}

INLINE size_t newest_pixel(size_t tile)
{
	struct position at = position_of(FIRST_ROW(tile));

	return (size_t)IN_PIXEL(at.image, SMALLER(LARGER(IN_ROW(at.row, SHAPE_R - 1), 0), IN_H - 1),
				SMALLER(at.column * SHAPE_STRIDE_W, IN_W - 1));
}

INLINE const real *under_tap(const real *x, struct position at, offset tap)
{
	offset row = IN_ROW(at.row, tap / SHAPE_S), column = IN_COLUMN(at.column, tap % SHAPE_S);

	return HAS_ROW(row) && HAS_COLUMN(column) ? x + IN_PIXEL(at.image, row, column) : zeros;
}

INLINE void convolve_tile(struct tile_form form, const struct layer *layer, size_t first,
			  size_t panel, const real *later)
{
	const real *x = layer->x + first_channel(panel), *w = layer->w + panel * PANEL_SIZE;
	struct position positions[MR];
	const real *rows[MR];
	vector sums[MR][NV];

	form.gathers_a = !IS_PLAIN_PRODUCT;
	start_tile(form, sums, layer->y + first * Y_PITCH + first_filter(panel));
	UNROLLED
	for (int i = 0; i < form.rows; i++)
		positions[i] = position_of(first + i);
	UNROLLED_BY(1)
	for (offset tap = 0; tap < TAPS; tap++) {
		UNROLLED
		for (int i = 0; i < form.rows; i++)
			rows[i] = IS_PLAIN_PRODUCT ? x + (first + i) * X_PITCH
						   : under_tap(x, positions[i], tap);
		add_to_tile(form, sums, GROUP_CHANNELS, rows, w + tap * TAP_SIZE, NULL,
			    later + FETCHED(tap * GROUP_CHANNELS));
	}
	write_tile(form, sums, layer, first * Y_PITCH, panel);
}

/* A function each, since compilers spill the sums when several share one. */
#define DEFINE_TILE(name, pixels, width)                                                  \
	__attribute__((noinline, unused)) static void name(                               \
		const struct layer *layer, size_t first, size_t panel, const real *later) \
	{                                                                                 \
		convolve_tile(form_of(pixels, width), layer, first, panel, later);        \
	}

DEFINE_TILE(tall_tile, TALL, NR)
DEFINE_TILE(tall_narrow_tile, TALL, LAST_WIDTH)
DEFINE_TILE(short_tile, TALL - 1, NR)
DEFINE_TILE(short_narrow_tile, TALL - 1, LAST_WIDTH)

INLINE void run_tile(const struct layer *layer, size_t tile, size_t panel, const real *later)
{
	if (IS_TALL(tile))
		(IS_NARROW(panel) ? tall_narrow_tile : tall_tile)(layer, FIRST_ROW(tile), panel,
								  later);
	else
		(IS_NARROW(panel) ? short_narrow_tile : short_tile)(layer, FIRST_ROW(tile), panel,
								    later);
}
