/*
 * The direct method leaves out the products with padding. They are zero unless a weight is infinite
 * or NaN, and then they are NaN. Packing notes whether there is such a weight, after the panels.
 */
#pragma once

#define FLAG_AT (PANELS * PANEL_SIZE)

INLINE void note_nonfinite_weights(real *packed)
{
	vector products = { 0 };

	for (size_t i = 0; i < FLAG_AT; i += LANES)
		products += 0 * *(const vector *)(packed + i);
	packed[FLAG_AT] = sum_lanes(products);
}

/* Of one filter: a product with zero for each channel under @tap. */
INLINE real padding_product(const real *packed, offset filter, offset tap)
{
	const offset width = FILTERS / PANEL_GROUPS, within = filter % width;
	const real *w = packed + (filter / width * GROUP_PANELS + within / NR) * PANEL_SIZE +
			tap * TAP_SIZE + within % NR;
	real sum = 0;

	for (offset channel = 0; channel < GROUP_CHANNELS; channel++)
		sum += 0 * w[channel * NR];
	return sum;
}

/* No addend or activation changes a NaN, so this can come last. */
__attribute__((noinline, cold)) static void add_padding_products(const real *packed, real *y)
{
	for (offset i = 0; i < FILTERS * TAPS; i++) {
		offset filter = i / TAPS, tap = i % TAPS;
		real product = padding_product(packed, filter, tap);

		for (offset pixel = 0; product != 0 && pixel < PIXELS; pixel++)
			if (!HAS_ROW(IN_ROW(pixel / OUT_W % OUT_H, tap / SHAPE_S)) ||
			    !HAS_COLUMN(IN_COLUMN(pixel % OUT_W, tap % SHAPE_S)))
				y[pixel * Y_PITCH + filter] = product;
	}
}
