/* From the sums to y: zero points, scales, bias, residual, activation and quantisation. */
#pragma once

#include "../common/epilogue.h"
#include "layer.h"

/* A few tiles are finished together, since each vector of filters takes some setting up. */
#define STRIP_ROWS (4 * (offset)MR)

struct strip {
	offset pixel, rows, panel;
	const unsigned *totals; /* for each row, the sum of its window less the zero point */
	words sums[STRIP_ROWS][NV];
};

INLINE words load_weight_zeros(const int8 *zeros, int lanes)
{
	typedef int8 signed_bytes __attribute__((vector_size(VEC / 4)));
	signed_bytes narrow = { 0 };

	if (SHAPE_ASYMMETRIC)
		__builtin_memcpy(&narrow, zeros, (size_t)lanes);
	return (words) __builtin_convertvector(narrow, vector_of_integers);
}

/* What the zero point of x has added to each sum. */
INLINE words excess_of(const struct arrays *arrays, words filter_sums, words weight_zeros)
{
	if (IS_DEPTHWISE)
		return *arrays->x_zero * (filter_sums - (unsigned)TAPS * weight_zeros);
	return (*arrays->x_zero - X_SHIFT) * filter_sums;
}

INLINE void finish_vectors(const struct layer *layer, const struct strip *strip, offset j,
			   int lanes)
{
	const struct arrays arrays = layer->arrays;
	const offset filter = first_filter(strip->panel) + j * LANES, pitch = layer->y_pitch;
	const words zeros =
		load_weight_zeros(SHAPE_ASYMMETRIC ? arrays.weight_zeros + filter : NULL, lanes);
	const stored_words *filter_sums =
		(const stored_words *)((const word *)arrays.weights + strip->panel * PANEL_WORDS);
	const words excess = IS_INT8 ? excess_of(&arrays, filter_sums[j], zeros) : (words){ 0 };
	const vector scales =
		HAS_SCALES ? load_lanes(arrays.scales + filter, lanes) : in_each_lane(1);
	const float per_step = QUANTISES_Y ? 1 / *arrays.y_scale : 1;
	const unsigned y_zero = QUANTISES_Y ? *arrays.y_zero : 0;

	for (offset i = 0, rows = strip->rows, at = strip->pixel * pitch; i < rows;
	     i++, at += pitch) {
		words sums = strip->sums[i][j] - excess;
		vector values;

		if (SHAPE_ASYMMETRIC && !IS_DEPTHWISE)
			sums -= zeros * strip->totals[i];
		values = (vector)sums;
		if (HAS_SCALES)
			values = __builtin_convertvector((vector_of_integers)sums, vector) * scales;
		values = activated(with_addends(
			values,
			addends_at((struct addends){ arrays.bias, arrays.residual }, at, filter),
			lanes));
		if (QUANTISES_Y)
			store_bytes(arrays.y + at + filter, quantised(values * per_step, y_zero),
				    lanes);
		else
			store_lanes((real *)(arrays.y + at + filter), values, lanes);
	}
}

__attribute__((noinline)) static void finish_strip(const struct layer *layer,
						   const struct strip *strip)
{
	offset width = width_of(strip->panel), j = 0;

	UNROLLED_BY(1)
	for (; j < width / LANES; j++)
		finish_vectors(layer, strip, j, LANES);
	if (LAST_WIDTH % LANES && width % LANES)
		finish_vectors(layer, strip, j, LAST_WIDTH % LANES);
}
