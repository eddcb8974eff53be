/*
 * The order of the tiles, for the methods that read x in place. BLOCK tiles meet each panel in
 * turn: with one, its pixels stay in the nearest cache, and with all, the panel does.
 */
#pragma once

#include "panels.h"

enum prefetch {
	NOTHING,
	NEXT_PANEL,
	NEXT_PIXELS,
};

#define PANEL_SIZE (TAPS * TAP_SIZE)
#define PACKED_SIZE (PANELS * PANEL_SIZE)
#define WORKSPACE_SIZE 0
#define BLOCK_TILES EVENED(TILES, BLOCK)
/* What a tile brings in over so many channels. */
#define FETCHED(channels) \
	(PREFETCH == NEXT_PANEL ? FETCHED_IN(channels, BLOCK_TILES) : (size_t)(channels)*LINE)

INLINE void run_tile(const struct layer *layer, size_t tile, size_t panel, const real *later);
/* The first pixel of x that @tile needs and those before it did not, roughly. */
INLINE size_t newest_pixel(size_t tile);

INLINE void pack_panel(const real *w, size_t panel, real *packed)
{
	pack_taps(w, panel, packed + panel * PANEL_SIZE);
}

INLINE struct tile_form form_of(size_t pixels, size_t width)
{
	return (struct tile_form){
		.rows = (int)pixels,
		.width = width,
		.a_row = SHAPE_STRIDE_W * X_PITCH,
		.a_step = 1,
		.b_step = NR,
		.b_is_padded = 1,
		.c_row = Y_PITCH,
		.fetch_lines =
			PREFETCH == NEXT_PANEL ? LINES_TO_FETCH(BLOCK_TILES) : PREFETCH != NOTHING,
		.fetch_period = PREFETCH == NEXT_PANEL ? STEPS_PER_FETCH(BLOCK_TILES) : 1,
	};
}

/*
 * What the @turn-th tile of a block brings in. Once the next panel is in, anything near will do.
 * In a model, the next layer's weights follow the last panel.
 */
INLINE const real *to_prefetch(const struct layer *layer, size_t tile, size_t panel, size_t turn)
{
	size_t done = turn * FETCHED(TAPS * GROUP_CHANNELS);

	if (PREFETCH == NEXT_PIXELS)
		return layer->x + newest_pixel(SMALLER(tile + 1, TILES - 1));
	if (done >= PANEL_SIZE)
		return layer->w + panel * PANEL_SIZE;
	return layer->w + (BLOCK_TILES < TILES ? (panel + 1) % PANELS : panel + 1) * PANEL_SIZE +
	       done;
}

INLINE void convolve(const struct layer *layer, struct range tiles, struct range panels)
{
	for (size_t first = tiles.first; first < tiles.end; first += BLOCK_TILES) {
		const size_t end = SMALLER(first + BLOCK_TILES, tiles.end);

		UNROLLED_BY(1)
		for (size_t panel = panels.first; panel < panels.end; panel++) {
			UNROLLED_BY(1)
			for (size_t tile = first; tile < end; tile++)
				run_tile(layer, tile, panel,
					 to_prefetch(layer, tile, panel, tile - first));
		}
	}
}
