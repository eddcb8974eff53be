/*
 * Tiles that lie within one row of y. The first and the last of a row are compiled for their own
 * columns, so that padding costs them neither a test nor a product.
 */
#pragma once

#include "panels.h"

#define M ((size_t)OUT_W)
#define TILES (BATCH * OUT_H * ROW_TILES)
#define LAST_COLUMN ((offset)FIRST_ROW(ROW_TILES - 1))

#define WIDEST_UNROLLED_FILTER 16
/* Only very wide padding reaches past the outer tiles. */
#define MIDDLE_IS_INSIDE \
	(IN_COLUMN((offset)TALL, 0) >= 0 && IN_COLUMN(LAST_COLUMN - 1, SHAPE_S - 1) < IN_W)

enum padding {
	NO_PADDING,
	KNOWN_PADDING, /* the tile's column is a constant */
	ANY_PADDING,
};

#define AT_THE_ENDS                                            \
	(SHAPE_PAD_LEFT + SHAPE_PAD_RIGHT == 0 ? NO_PADDING    \
	 : SHAPE_S <= WIDEST_UNROLLED_FILTER   ? KNOWN_PADDING \
					       : ANY_PADDING)
#define ENDS_DIFFER (AT_THE_ENDS != NO_PADDING)
#define IN_THE_MIDDLE (MIDDLE_IS_INSIDE ? NO_PADDING : ANY_PADDING)

INLINE size_t newest_pixel(size_t tile)
{
	offset line = (offset)(tile / ROW_TILES), column = (offset)FIRST_ROW(tile % ROW_TILES);

	return (size_t)IN_PIXEL(line / OUT_H,
				SMALLER(LARGER(IN_ROW(line % OUT_H, SHAPE_R - 1), 0), IN_H - 1),
				SMALLER(column * SHAPE_STRIDE_W, IN_W - 1));
}

/* @line counts the rows of all images. */
INLINE void convolve_tile(size_t pixels, size_t width, enum padding padding,
			  const struct layer *layer, offset line, offset column, size_t panel,
			  const real *later);

typedef void tile_function(const struct layer *layer, offset line, offset column, size_t panel,
			   const real *later);

/* A function each, since compilers spill the sums when several share one. */
#define DEFINE_TILE(name, pixels, width, padding, own_column)                                      \
	__attribute__((noinline, unused)) static void name(const struct layer *layer, offset line, \
							   offset column, size_t panel,            \
							   const real *later)                      \
	{                                                                                          \
		(void)column;                                                                      \
		convolve_tile(pixels, width, padding, layer, line, own_column, panel, later);      \
	}

DEFINE_TILE(first_tile, TALL, NR, AT_THE_ENDS, 0)
DEFINE_TILE(first_narrow_tile, TALL, LAST_WIDTH, AT_THE_ENDS, 0)
DEFINE_TILE(tall_tile, TALL, NR, IN_THE_MIDDLE, column)
DEFINE_TILE(tall_narrow_tile, TALL, LAST_WIDTH, IN_THE_MIDDLE, column)
DEFINE_TILE(short_tile, TALL - 1, NR, IN_THE_MIDDLE, column)
DEFINE_TILE(short_narrow_tile, TALL - 1, LAST_WIDTH, IN_THE_MIDDLE, column)
DEFINE_TILE(last_tile, M - LAST_COLUMN, NR, AT_THE_ENDS, LAST_COLUMN)
DEFINE_TILE(last_narrow_tile, M - LAST_COLUMN, LAST_WIDTH, AT_THE_ENDS, LAST_COLUMN)

INLINE void run_tile(const struct layer *layer, size_t tile, size_t panel, const real *later)
{
	offset line = (offset)(tile / ROW_TILES), column = (offset)FIRST_ROW(tile % ROW_TILES);
	tile_function *function;

	tile %= ROW_TILES;
	if (ENDS_DIFFER && (ROW_TILES == 1 || tile == 0))
		function = IS_NARROW(panel) ? first_narrow_tile : first_tile;
	else if (ENDS_DIFFER && (ROW_TILES == 2 || tile == ROW_TILES - 1))
		function = IS_NARROW(panel) ? last_narrow_tile : last_tile;
	else if (IS_TALL(tile))
		function = IS_NARROW(panel) ? tall_narrow_tile : tall_tile;
	else
		function = IS_NARROW(panel) ? short_narrow_tile : short_tile;
	function(layer, line, column, panel, later);
}
