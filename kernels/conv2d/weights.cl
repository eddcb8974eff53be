/* The packed weights: how they are made, and how a product reads them as its B. */
#pragma once

#if IS_WINOGRAD
#include "transforms.h"
#endif

#define B_IS_TRANSPOSED 0
#define B_STEP PANEL

INLINE offset packed_column(offset product, offset column)
{
	return product * B_SIZE + column / PANEL * (K * PANEL) + column % PANEL;
}

/* One weight from each of a vector of filters. Those beyond the part's last are zero. */
INLINE vector load_tap(global const real *weights, offset part, offset column, offset channel,
		       int tap)
{
	real lanes[VW];

	for (int lane = 0; lane < VW; lane++) {
		offset at = ((part * N + column + lane) * GROUP_CHANNELS + channel) * TAPS + tap;

		lanes[lane] = column + lane < N ? weights[at] : 0;
	}
	return load_vector(lanes);
}

/* A work-item takes one channel of a vector of filters. */
KERNEL void conv2d_pack_weights(global const real *restrict weights, global real *restrict packed)
{
	offset column = (offset)get_global_id(0) * VW, channel = (offset)get_global_id(1),
	       part = (offset)get_global_id(2);

	if (column >= B_COLUMNS || channel >= GROUP_CHANNELS)
		return;
	if (column == 0 && part == 0)
		packed[ZEROS_AT + channel] = 0;
	packed += channel * PANEL;
#if IS_WINOGRAD
	vector v[POINTS];

	for (int tap = 0; tap < TAPS; tap++) {
		vector plain = load_tap(weights, part, column, channel, tap);

		store_vector(plain, packed + packed_column(PLAIN_PRODUCT(part) + tap, column));
		v[tap / 3 * SIDE + tap % 3] = plain;
	}
	for (int r = 0; r < 3; r++)
		transform_weights(v + r * SIDE, 1);
	for (int j = 0; j < SIDE; j++)
		transform_weights(v + j, SIDE);
	for (int point = 0; point < POINTS; point++)
		store_vector(v[point], packed + packed_column(part * POINTS + point, column));
#else
	for (int tap = 0; tap < TAPS; tap++)
		store_lanes(load_tap(weights, part, column, channel, tap),
			    packed + packed_column(part, column) + tap * GROUP_CHANNELS * PANEL,
			    lanes_within(column, 0, B_COLUMNS));
#endif
}
