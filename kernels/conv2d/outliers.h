/*
 * Winograd's method mixes all of a patch, so each output is rounded at the size of the largest, and
 * one NaN reaches them all. This finds the patches where that shows, and sums them directly.
 *
 * One output may be small by chance, so a vector of filters is judged together. The includer
 * defines in_each_lane(), absolute(), lesser(), sum_lanes() and load_weights().
 */
#pragma once

#include "patches.h"

/*
 * How far below the total of a patch's magnitudes an output may lie. With random data a typical one
 * is a thirtieth of it, and the least a three-hundredth, so the least is given more room.
 */
#define TYPICAL_SHARE ((real)1 / 256)
#define LEAST_SHARE ((real)1 / 4096)

/* Those of one patch. An outlier leaves at least one row of a whole patch small. */
struct magnitudes {
	vector total, least, least_row;
};

INLINE struct magnitudes no_magnitudes(void)
{
	vector zero = in_each_lane(0);
	struct magnitudes none = { zero, zero, zero };

	return none;
}

/*
 * Where taps are zero, an outlier shows in no output but still spoils them. Any pixel that can do
 * so is part of one of these five products.
 */
INLINE void note_product(struct magnitudes *seen, int i, int j, vector product)
{
	if ((i == 1 && (j <= 1 || j == SIDE - 1)) || (j == 1 && (i == 0 || i == SIDE - 1)))
		seen->total += absolute(product);
}

/* Row @i of the outputs. The first must be noted first. */
INLINE void note_row(struct magnitudes *seen, struct patch patch, int i, const vector *outputs)
{
	vector sum = absolute(outputs[0]), least = sum;

	if (!has_output(patch, i, 0))
		return;
	UNROLLED
	for (int j = 1; j < PATCH; j++) {
		vector output = absolute(has_output(patch, i, j) ? outputs[j] : outputs[0]);

		sum += output;
		least = lesser(least, output);
	}
	seen->total += sum;
	seen->least = i > 0 ? lesser(seen->least, least) : least;
	seen->least_row = i > 0 ? lesser(seen->least_row, sum) : sum;
}

/*
 * The quick test, which nearly every patch passes. NaN and infinity fail it. F(2,3) keeps an
 * outlier to the windows that hold it, so its rows say nothing.
 */
INLINE int is_even(struct magnitudes seen)
{
	vector row = seen.least_row * (LEAST_SHARE / (PATCH * TYPICAL_SHARE));
	vector least = PATCH > 2 ? lesser(seen.least, row) : seen.least;

	return sum_lanes(least - LEAST_SHARE * seen.total) >= 0;
}

/* What the direct method needs for one patch and one vector of filters. */
struct plain {
	struct patch patch;
	IN_MEMORY const real *x;       /* at the group's first channel */
	IN_MEMORY const real *weights; /* as they were before the transform */
	offset tap_step, channel_step;
};

INLINE vector plain_weights(struct plain plain, int tap, offset channel)
{
	return load_weights(plain.weights + tap * plain.tap_step + channel * plain.channel_step);
}

/* If it does, the output is small because terms cancel, and the direct sum is no more exact. */
INLINE int sum_reaches(struct plain plain, int i, int j, vector bound)
{
	vector sum = in_each_lane(0);

	for (int tap = 0; tap < TAPS; tap++) {
		offset at = input_at(plain.patch, i + tap / 3, j + tap % 3);

		if (!has_input(plain.patch, i + tap / 3, j + tap % 3))
			continue;
		for (offset channel = 0; channel < GROUP_CHANNELS; channel++) {
			sum += plain.x[at + channel] * plain_weights(plain, tap, channel);
			if (sum_lanes(absolute(sum) - bound) >= 0)
				return 1;
		}
	}
	return 0;
}

/* The slower test, for a patch that is not even. */
INLINE int is_spoiled(struct plain plain, vector total)
{
	for (int pixel = 0; pixel < PATCH * PATCH; pixel++)
		if (has_output(plain.patch, pixel / PATCH, pixel % PATCH) &&
		    !sum_reaches(plain, pixel / PATCH, pixel % PATCH, TYPICAL_SHARE * total))
			return 1;
	return 0;
}

/* Gives the PATCH outputs of row @i. */
INLINE void sum_directly(struct plain plain, int i, vector *sums)
{
	UNROLLED
	for (int j = 0; j < PATCH; j++)
		sums[j] = in_each_lane(0);
	for (int tap = 0; tap < TAPS; tap++) {
		offset at[PATCH];

		UNROLLED
		for (int j = 0; j < PATCH; j++)
			at[j] = has_input(plain.patch, i + tap / 3, j + tap % 3)
					? input_at(plain.patch, i + tap / 3, j + tap % 3)
					: -1;
		for (offset channel = 0; channel < GROUP_CHANNELS; channel++) {
			vector weights = plain_weights(plain, tap, channel);

			UNROLLED
			for (int j = 0; j < PATCH; j++)
				sums[j] += (at[j] < 0 ? 0 : plain.x[at[j] + channel]) * weights;
		}
	}
}
