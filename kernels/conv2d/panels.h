/* A panel is the weights of NR filters of one group, with the filters innermost. */
#pragma once

#define GROUP_PANELS DIVIDE_UP(FILTERS / PANEL_GROUPS, NR)
#define PANELS (PANEL_GROUPS * GROUP_PANELS)
#define LAST_WIDTH (FILTERS / PANEL_GROUPS - (GROUP_PANELS - 1) * NR)
#define TAP_SIZE (GROUP_CHANNELS * NR)

/* What padding reads as. It is never written, so it takes no room in the file. */
__attribute__((unused)) static real zeros[CHANNELS];

/* A macro, so that the parser drops the tiles that are never called, before they cost any time. */
#define IS_NARROW(panel) \
	(LAST_WIDTH < NR && (GROUP_PANELS == 1 || (panel) % GROUP_PANELS == GROUP_PANELS - 1))

INLINE size_t first_filter(size_t panel)
{
	return panel / GROUP_PANELS * (FILTERS / PANEL_GROUPS) + panel % GROUP_PANELS * NR;
}

INLINE size_t first_channel(size_t panel)
{
	return panel / GROUP_PANELS * GROUP_CHANNELS;
}

/*
 * Gives tap x channel x NR, with zeros for the filters that the panel lacks. It takes a few filters
 * at a time, since more would share too few cache sets. Vectors would take longer to compile than
 * they save.
 */
INLINE void pack_taps(const real *w, size_t panel, real *to)
{
	const size_t depth = GROUP_CHANNELS * TAPS, width = IS_NARROW(panel) ? LAST_WIDTH : NR;
	const size_t together = LANES < 4 ? LANES : 4;

	w += first_filter(panel) * depth;
	for (size_t j = 0; j < NR; j += together)
		for (size_t p = 0; p < depth; p++)
			for (size_t i = j; i < j + together; i++)
				to[p % TAPS * TAP_SIZE + p / TAPS * NR + i] =
					LAST_WIDTH == NR || i < width ? w[i * depth + p] : 0;
}

INLINE void write_tile(const struct tile_form form, vector sums[][NV], const struct layer *layer,
		       size_t pixel_start, size_t panel)
{
	finish_tile(form, sums, addends_at(layer->addends, pixel_start, first_filter(panel)));
	store_tile(form, sums, layer->y + pixel_start + first_filter(panel));
	activate_stored(layer->y + pixel_start + first_filter(panel), Y_PITCH, form.rows,
			form.width);
}
