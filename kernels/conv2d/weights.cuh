/* The packed weights: a matrix of K x B_COLUMNS for each product, whose rows go tap by tap. */
#pragma once

constexpr offset B_COLUMNS = ROUND_UP(N, 4), B_SIZE = K * B_COLUMNS;
/* Winograd's are followed by each part's plain taps, for patches with outliers. */
constexpr offset PLAIN_AT = PRODUCTS * B_SIZE, PLAIN_SIZE = IS_WINOGRAD ? TAPS * B_SIZE : 0;
constexpr offset PACKED_SIZE = PLAIN_AT + PARTS * PLAIN_SIZE;
constexpr offset PACKING_THREADS = PARTS * GROUP_CHANNELS * B_COLUMNS;

INLINE matrix<B_COLUMNS, false> weights_of(const real *packed, const job &job)
{
	return { packed + job.product * B_SIZE };
}

#if IS_WINOGRAD

typedef real vector;

#include "transforms.h"

/*
 * Of a square that is kept with SIDE to a row: first its @BEFORE rows, and then its @AFTER columns.
 */
template <int BEFORE, int AFTER, class transformer>
INLINE void transform_square(real *v, transformer transform)
{
	UNROLLED
	for (int row = 0; row < BEFORE; row++)
		transform(v + row * SIDE, 1);
	UNROLLED
	for (int column = 0; column < AFTER; column++)
		transform(v + column, SIDE);
}

#endif

/* A thread takes one channel of one filter. Those beyond a part's last filter are zero. */
LOOSE_KERNEL void conv2d_pack_weights(const real *__restrict__ weights, real *__restrict__ packed)
{
	offset column = thread_number() % B_COLUMNS,
	       channel = thread_number() / B_COLUMNS % GROUP_CHANNELS;
	offset part = thread_number() / (B_COLUMNS * GROUP_CHANNELS);
	auto weight = [&](int tap) {
		return column < N
			       ? weights[((part * N + column) * GROUP_CHANNELS + channel) * TAPS +
					 tap]
			       : 0;
	};

	if (part >= PARTS)
		return;
	packed += channel * B_COLUMNS + column;
#if IS_WINOGRAD
	real v[POINTS];

	UNROLLED
	for (int tap = 0; tap < TAPS; tap++)
		packed[PLAIN_AT + part * PLAIN_SIZE + tap * B_SIZE] = v[tap / 3 * SIDE + tap % 3] =
			weight(tap);
	transform_square<3, SIDE>(v, [](real *line, int step) { transform_weights(line, step); });
	UNROLLED
	for (int point = 0; point < POINTS; point++)
		packed[(part * POINTS + point) * B_SIZE] = v[point];
#else
	for (int tap = 0; tap < TAPS; tap++)
		packed[part * B_SIZE + tap * GROUP_CHANNELS * B_COLUMNS] = weight(tap);
#endif
}
