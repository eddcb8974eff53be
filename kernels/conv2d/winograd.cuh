/*
 * Winograd's method. conv2d_spread transforms each patch of x into the workspace, conv2d_multiply
 * does a product for each of a patch's POINTS, and conv2d transforms the results back.
 */
#pragma once

/* Both halves of the workspace are point x patch x channel. */
constexpr offset INPUT_PLANE = ROUND_UP(PATCHES * CHANNELS, 4),
		 PRODUCT_PLANE = ROUND_UP(PATCHES * FILTERS, 4);
constexpr offset PRODUCTS_AT = POINTS * INPUT_PLANE,
		 WORKSPACE_SIZE = PRODUCTS_AT + POINTS * PRODUCT_PLANE;

/* The lanes of a vector are neighbouring threads, which share a patch and a part. */
constexpr int LANES = longest_run(N, WARP);

#define in_each_lane(value) ((real)(value))
#define absolute fabs
#define lesser fmin
#define load_weights(from) (*(from))

/* Each lane gets the same sum, so they all take the same branches. */
INLINE real sum_lanes(real value)
{
	unsigned lanes = ~0U >> (WARP - LANES) << threadIdx.x % WARP / LANES * LANES;

	UNROLLED
	for (int step = LANES / 2; step > 0; step /= 2)
		value += __shfl_xor_sync(lanes, value, step);
	return value;
}

#include "outliers.h"

/* A thread takes one channel of one patch. */
LOOSE_KERNEL void conv2d_spread(PARAMETERS)
{
	const struct patch patch = patch_of(thread_number() / CHANNELS);
	real v[POINTS];

	if (patch.image >= BATCH)
		return;
	x += X_START + thread_number() % CHANNELS;
	UNROLLED
	for (int point = 0; point < POINTS; point++) {
		int i = point / SIDE, j = point % SIDE;

		v[point] = has_input(patch, i, j) ? x[input_at(patch, i, j)] : 0;
	}
	transform_square<SIDE, SIDE>(v, [](real *line, int step) { transform_inputs(line, step); });
	UNROLLED
	for (int point = 0; point < POINTS; point++)
		workspace[point * INPUT_PLANE + thread_number()] = v[point];
}

PRODUCT_KERNEL void conv2d_multiply(PARAMETERS)
{
	job job = job_of(blockIdx.x);
	offset group = job.product / POINTS, point = job.product % POINTS;

	multiply(job, matrix<M, true, CHANNELS>{ workspace + point * INPUT_PLANE + group * K },
		 weights_of(packed, job),
		 output<real, FILTERS, false>{ workspace + PRODUCTS_AT + point * PRODUCT_PLANE +
					       group * N });
}

/* A thread takes one filter of one patch. */
LOOSE_KERNEL void conv2d(PARAMETERS)
{
	const offset filter = thread_number() % FILTERS, part = filter / N;
	const struct patch patch = patch_of(thread_number() / FILTERS);
	const struct plain plain = { patch, x + X_START + part * GROUP_CHANNELS,
				     packed + PLAIN_AT + part * PLAIN_SIZE + filter % N, B_SIZE,
				     B_COLUMNS };
	const auto result = results{ y, BIAS, RESIDUAL }(0);
	auto store_row = [&](int i, real *sums) {
		UNROLLED
		for (int j = 0; j < PATCH; j++)
			if (has_output(patch, i, j))
				result.store_piece<1>(output_at(patch, i, j) + filter, filter,
						      &sums[j]);
	};
	struct magnitudes seen = no_magnitudes();
	real v[POINTS];

	if (patch.image >= BATCH)
		return;
	UNROLLED
	for (int point = 0; point < POINTS; point++) {
		v[point] = workspace[PRODUCTS_AT + point * PRODUCT_PLANE + thread_number()];
		note_product(&seen, point / SIDE, point % SIDE, v[point]);
	}
	transform_square<SIDE, PATCH>(v,
				      [](real *line, int step) { transform_products(line, step); });
	UNROLLED
	for (int i = 0; i < PATCH; i++) {
		note_row(&seen, patch, i, v + i * SIDE);
		store_row(i, v + i * SIDE);
	}
	if (is_even(seen) || !is_spoiled(plain, seen.total))
		return;
	for (int i = 0; i < PATCH; i++) {
		sum_directly(plain, i, v);
		store_row(i, v);
	}
}
