/*
 * A copy whose source runs along another axis than its result does. It takes a strip of that axis
 * at a time, so that each cache line of either is used whole while it is at hand.
 */
#include "dialect.h"

#define FROM(lane, i) x[X_AT(lane) + (i)]
#define TO(lane, i) y[Y_AT(lane) + (i)*Y_STEP]

typedef unsigned four __attribute__((vector_size(16), aligned(4), may_alias));

#ifdef __clang__
#define PICK __builtin_shufflevector
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (four){ __VA_ARGS__ })
#endif

FUNCTION void copy_square(const void *from, offset from_step, void *to, offset to_step)
{
	four rows[4], mixed[4];

	UNROLLED
	for (int i = 0; i < 4; i++)
		rows[i] = *(const four *)((const unsigned *)from + i * from_step);
	UNROLLED
	for (int i = 0; i < 4; i += 2) {
		mixed[i] = PICK(rows[i], rows[i + 1], 0, 4, 1, 5);
		mixed[i + 1] = PICK(rows[i], rows[i + 1], 2, 6, 3, 7);
	}
	UNROLLED
	for (int i = 0; i < 4; i += 2) {
		*(four *)((unsigned *)to + i * to_step) =
			PICK(mixed[i / 2], mixed[2 + i / 2], 0, 1, 4, 5);
		*(four *)((unsigned *)to + (i + 1) * to_step) =
			PICK(mixed[i / 2], mixed[2 + i / 2], 2, 3, 6, 7);
	}
}

COMPUTE
{
	const offset height = STRIP_START(0) + STRIP <= HEIGHT ? STRIP : HEIGHT % STRIP;
	const offset whole_lanes = sizeof(Y_TYPE) == 4 ? lanes - lanes % 4 : 0,
		     whole_rows = height - height % 4;

	for (offset left = 0; left < whole_lanes; left += STRIP)
		for (offset i = 0; i < whole_rows; i += 4)
			for (offset lane = left; lane < whole_lanes && lane < left + STRIP;
			     lane += 4)
				copy_square(&FROM(lane, i), X_AT(1) - X_AT(0), &TO(lane, i),
					    Y_STEP);
	for (offset i = 0; i < height; i++)
		for (offset lane = i < whole_rows ? whole_lanes : 0; lane < lanes; lane++)
			TO(lane, i) = FROM(lane, i);
}
