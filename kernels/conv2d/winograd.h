/*
 * Winograd's method. A block of patches is transformed into the workspace. For each panel, each of
 * the POINTS elements of a patch is then a small GEMM, and the products are transformed back.
 */
#pragma once

#include "lanes.h"
#include "outliers.h"
#include "panels.h"
#include "transforms.h"

#define M ((size_t)PATCHES)
#define TILES ROW_TILES
#define POINTS (SIDE * SIDE)
#define PANEL_SIZE (POINTS * TAP_SIZE)
/* After all the transformed panels come the plain ones, for patches with outliers. */
#define PLAIN_AT(panel) (PANELS * PANEL_SIZE + (panel)*TAPS * TAP_SIZE)
#define PACKED_SIZE PLAIN_AT(PANELS)
#define BLOCK_TILES EVENED(TILES, BLOCK)

/*
 * Both parts of the workspace are point x patch x channel. The extra line spreads the cache sets.
 */
#define INPUT_ROW ROUND_UP(CHANNELS, LANES)
#define INPUT_PLANE (BLOCK_TILES * TALL * INPUT_ROW + LINE)
#define PRODUCT_PLANE (BLOCK_TILES * TALL * NR + LINE)
#define WORKSPACE_SIZE (POINTS * (INPUT_PLANE + PRODUCT_PLANE))

INLINE void pack_panel(const real *w, size_t panel, real *packed)
{
	real *plain = packed + PLAIN_AT(panel), *to = packed + panel * PANEL_SIZE;

	pack_taps(w, panel, plain);
	for (size_t at = 0; at < TAP_SIZE; at += LANES) {
		vector v[POINTS];

		for (int r = 0; r < 3; r++) {
			for (int s = 0; s < 3; s++)
				v[r * SIDE + s] = load_weights(plain + at + (r * 3 + s) * TAP_SIZE);
			transform_weights(v + r * SIDE, 1);
		}
		for (int j = 0; j < SIDE; j++)
			transform_weights(v + j, SIDE);
		for (int point = 0; point < POINTS; point++)
			*(vector *)(to + at + point * TAP_SIZE) = v[point];
	}
}

INLINE void spread_channels(const real *const *pixels, offset channel, int lanes, real *to)
{
	vector v[POINTS];

	UNROLLED
	for (int i = 0; i < SIDE; i++) {
		UNROLLED
		for (int j = 0; j < SIDE; j++)
			v[i * SIDE + j] = load_lanes(pixels[i * SIDE + j] + channel, lanes);
		transform_inputs(v + i * SIDE, 1);
	}
	UNROLLED
	for (int j = 0; j < SIDE; j++) {
		transform_inputs(v + j, SIDE);
		UNROLLED
		for (int i = 0; i < SIDE; i++)
			*(vector *)(to + (i * SIDE + j) * INPUT_PLANE + channel) = v[i * SIDE + j];
	}
}

/* Division is quicker once the compiler knows that the number has no sign. */
INLINE struct patch numbered_patch(size_t number)
{
	if (number >= M)
		__builtin_unreachable();
	return patch_of((offset)number);
}

__attribute__((noinline)) static void spread_patch(const real *x, size_t number, real *to)
{
	struct patch patch = numbered_patch(number);
	const real *pixels[POINTS];

	UNROLLED
	for (int i = 0; i < SIDE; i++) {
		UNROLLED
		for (int j = 0; j < SIDE; j++)
			pixels[i * SIDE + j] =
				has_input(patch, i, j) ? x + input_at(patch, i, j) : zeros;
	}
	UNROLLED_BY(1)
	for (offset channel = 0; channel + LANES <= CHANNELS; channel += LANES)
		spread_channels(pixels, channel, LANES, to);
	if (CHANNELS % LANES)
		spread_channels(pixels, CHANNELS - CHANNELS % LANES, CHANNELS % LANES, to);
}

INLINE void store_output(const struct layer *layer, vector sums, size_t at, size_t filter,
			 int lanes)
{
	store_lanes(layer->y + at + filter,
		    finish(sums, addends_at(layer->addends, at, filter), lanes), lanes);
}

/* For the vector of filters at @column of the panel. */
__attribute__((noinline)) static void redo_if_spoiled(const struct layer *layer, size_t number,
						      size_t panel, size_t column, int lanes,
						      const vector *total)
{
	const struct plain plain = { numbered_patch(number), layer->x + first_channel(panel),
				     layer->w + PLAIN_AT(panel) + column, TAP_SIZE, NR };
	size_t filter = first_filter(panel) + column;
	vector sums[PATCH];

	if (!is_spoiled(plain, *total))
		return;
	for (int i = 0; i < PATCH; i++) {
		sum_directly(plain, i, sums);
		for (int j = 0; j < PATCH && has_output(plain.patch, i, j); j++) {
			size_t at = (size_t)output_at(plain.patch, i, j);

			if (lanes == LANES)
				store_output(layer, sums[j], at, filter, LANES);
			else
				store_output(layer, sums[j], at, filter, LAST_WIDTH % LANES);
		}
	}
}

INLINE void gather_filters(const struct layer *shared, size_t number, size_t panel, size_t column,
			   const real *from, int lanes)
{
	/* A store to y might change the original, for all that the compiler knows. */
	const struct layer layer = *shared;
	const struct patch patch = numbered_patch(number);
	struct magnitudes seen = no_magnitudes();
	vector v[POINTS];

	UNROLLED
	for (int j = 0; j < SIDE; j++) {
		UNROLLED
		for (int i = 0; i < SIDE; i++) {
			v[i * SIDE + j] =
				*(const vector *)(from + column + (i * SIDE + j) * PRODUCT_PLANE);
			note_product(&seen, i, j, v[i * SIDE + j]);
		}
		transform_products(v + j, SIDE);
	}
	UNROLLED
	for (int i = 0; i < PATCH; i++) {
		transform_products(v + i * SIDE, 1);
		note_row(&seen, patch, i, v + i * SIDE);
		UNROLLED
		for (int j = 0; j < PATCH; j++)
			if (has_output(patch, i, j))
				store_output(&layer, v[i * SIDE + j],
					     (size_t)output_at(patch, i, j),
					     first_filter(panel) + column, lanes);
	}
	if (__builtin_expect(!is_even(seen), 0))
		redo_if_spoiled(shared, number, panel, column, lanes, (vector[]){ seen.total });
}

__attribute__((noinline)) static void gather_patch(const struct layer *layer, size_t number,
						   size_t panel, const real *from)
{
	size_t width = IS_NARROW(panel) ? LAST_WIDTH : NR, j = 0;

	UNROLLED_BY(1)
	for (; j + LANES <= width; j += LANES)
		gather_filters(layer, number, panel, j, from, LANES);
	if (LAST_WIDTH % LANES && j < width)
		gather_filters(layer, number, panel, j, from, LAST_WIDTH % LANES);
#if !ACTIVATION_IS_BRIEF
	const struct patch patch = numbered_patch(number);

	for (int i = 0; i < PATCH && has_output(patch, i, 0); i++)
		activate_stored(layer->y + output_at(patch, i, 0) + first_filter(panel), Y_PITCH,
				SMALLER(OUT_W - patch.column, PATCH), width);
#endif
}

INLINE void multiply_tile(size_t patches, size_t width, const real *inputs, const real *w,
			  real *products, const real *later)
{
	const struct tile_form form = { .rows = (int)patches,
					.width = ROUND_UP(width, LANES),
					.a_row = INPUT_ROW,
					.a_step = 1,
					.b_step = NR,
					.c_row = NR,
					.fetch_lines = PREFETCH ? LINES_TO_FETCH(BLOCK_TILES) : 0,
					.fetch_period = STEPS_PER_FETCH(BLOCK_TILES) };
	vector sums[MR][NV];

	start_tile(form, sums, products);
	add_to_tile(form, sums, GROUP_CHANNELS, &inputs, w, NULL, later);
	store_tile(form, sums, products);
}

/* A function each, since compilers spill the sums when several share one. */
#define DEFINE_TILE(name, patches, width)                                                     \
	__attribute__((noinline, unused)) static void name(const real *inputs, const real *w, \
							   real *products, const real *later) \
	{                                                                                     \
		multiply_tile(patches, width, inputs, w, products, later);                    \
	}

DEFINE_TILE(tall_tile, TALL, NR)
DEFINE_TILE(tall_narrow_tile, TALL, LAST_WIDTH)
DEFINE_TILE(short_tile, TALL - 1, NR)
DEFINE_TILE(short_narrow_tile, TALL - 1, LAST_WIDTH)

/* The first tiles bring in the next point's weights. */
INLINE void multiply_point(struct range tiles, size_t panel, const real *inputs, const real *w,
			   real *products)
{
	UNROLLED_BY(1)
	for (size_t tile = tiles.first; tile < tiles.end; tile++) {
		size_t row = FIRST_ROW(tile) - FIRST_ROW(tiles.first);
		size_t fetched = (tile - tiles.first) * FETCHED_IN(GROUP_CHANNELS, BLOCK_TILES);
		const real *later = fetched < TAP_SIZE ? w + TAP_SIZE + fetched : w;

		if (IS_TALL(tile))
			(IS_NARROW(panel) ? tall_narrow_tile : tall_tile)(
				inputs + row * INPUT_ROW, w, products + row * NR, later);
		else
			(IS_NARROW(panel) ? short_narrow_tile : short_tile)(
				inputs + row * INPUT_ROW, w, products + row * NR, later);
	}
}

INLINE void convolve_block(const struct layer *layer, struct range tiles, struct range panels)
{
	real *inputs = layer->workspace, *products = inputs + POINTS * INPUT_PLANE;
	size_t first = FIRST_ROW(tiles.first), count = FIRST_ROW(tiles.end) - first;

	for (size_t i = 0; i < count; i++)
		spread_patch(layer->x, first + i, inputs + i * INPUT_ROW);
	for (size_t panel = panels.first; panel < panels.end; panel++) {
		UNROLLED_BY(1)
		for (size_t point = 0; point < POINTS; point++)
			multiply_point(tiles, panel,
				       inputs + point * INPUT_PLANE + first_channel(panel),
				       layer->w + panel * PANEL_SIZE + point * TAP_SIZE,
				       products + point * PRODUCT_PLANE);
		for (size_t i = 0; i < count; i++)
			gather_patch(layer, first + i, panel, products + i * NR);
	}
}

INLINE void convolve(const struct layer *layer, struct range tiles, struct range panels)
{
	for (size_t tile = tiles.first; tile < tiles.end && panels.first < panels.end;
	     tile += BLOCK_TILES)
		convolve_block(layer,
			       (struct range){ tile, SMALLER(tile + BLOCK_TILES, tiles.end) },
			       panels);
}
