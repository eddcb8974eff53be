/* A panel is the weights of NR filters of one group, with the filters innermost. */
#pragma once

/* A depthwise filter is a group of its own, but each lane can have its own channel. */
#if IS_DEPTHWISE
#define PANEL_GROUPS 1
#else
#define PANEL_GROUPS SHAPE_GROUPS
#endif
#define GROUP_PANELS DIVIDE_UP(FILTERS / PANEL_GROUPS, NR)
#define PANELS (PANEL_GROUPS * GROUP_PANELS)
#define LAST_WIDTH (FILTERS / PANEL_GROUPS - (GROUP_PANELS - 1) * NR)
#define TAP_SIZE (GROUP_CHANNELS * NR)

/* What padding reads as. It is never written, so it takes no room in the file. */
__attribute__((unused)) static real zeros[CHANNELS];

INLINE int is_narrow(size_t panel)
{
	return LAST_WIDTH < NR && panel % GROUP_PANELS == GROUP_PANELS - 1;
}

INLINE size_t first_filter(size_t panel)
{
	return panel / GROUP_PANELS * (FILTERS / PANEL_GROUPS) + panel % GROUP_PANELS * NR;
}

INLINE size_t first_channel(size_t panel)
{
	return panel / GROUP_PANELS * GROUP_CHANNELS;
}

/* Where element @p of each filter goes. */
INLINE size_t packed_row(size_t p)
{
	return p % TAPS * TAP_SIZE + p / TAPS * NR;
}

/* Gives tap x channel x NR, with zeros for the filters that the panel lacks. */
INLINE void pack_taps(const real *w, size_t panel, real *to)
{
	size_t width = is_narrow(panel) ? LAST_WIDTH : NR;
	const size_t depth = GROUP_CHANNELS * TAPS;

	w += first_filter(panel) * depth;
	for (size_t j = 0; j < NR; j += LANES) {
		size_t p = 0;

		for (; j + LANES <= width && p + LANES <= depth; p += LANES) {
			vector square[LANES];

			transpose_square(w + j * depth + p, depth, (real *)square, LANES);
			for (size_t i = 0; i < LANES; i++)
				*(vector *)(to + packed_row(p + i) + j) = square[i];
		}
		for (; p < depth; p++)
			for (size_t i = j; i < j + LANES; i++)
				to[packed_row(p) + i] = i < width ? w[i * depth + p] : 0;
	}
}

INLINE void write_tile(const struct tile_form form, vector sums[][NV], const struct layer *layer,
		       size_t pixel_start, size_t panel)
{
	finish_tile(form, sums, addends_at(layer->addends, pixel_start, first_filter(panel)));
	store_tile(form, sums, layer->y + pixel_start + first_filter(panel));
}
