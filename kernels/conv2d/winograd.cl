/*
 * Winograd's method. conv2d_spread transforms each patch of x into the workspace, conv2d_multiply
 * does a GEMM for each of a patch's POINTS, and conv2d transforms the products back.
 */
#pragma once

#define PRODUCTS_AT (POINTS * INPUT_PLANE)
#define A_IS_TRANSPOSED 0
#define A_STEP 1

struct operands {
	global const real *inputs, *weights;
	global real *products;
};

INLINE global const real *run_of_a(struct operands operands, offset patch, int run)
{
	return operands.inputs + patch * INPUT_ROW;
}

INLINE global const real *column_of_b(struct operands operands, offset column)
{
	return operands.weights + packed_column(0, column);
}

/* The workspace has room for whole vectors. */
INLINE void store_result(struct operands operands, vector sums, offset patch, offset column,
			 struct lanes lanes)
{
	store_vector(sums, operands.products + patch * PRODUCT_ROW + column);
}

#include "../common/product.cl"

#define in_each_lane(value) ((vector)(value))
#define absolute fabs
#define load_weights load_vector

/* Unlike fmin(), it need not look for NaN. */
INLINE vector lesser(vector a, vector b)
{
	return a < b ? a : b;
}

/* The sum of the two halves of a vector, down to one lane. */
#define HALVED(values) ((values).lo + (values).hi)
#define SUM_OF_1(values) (values)
#define SUM_OF_2(values) HALVED(values)
#define SUM_OF_4(values) SUM_OF_2(HALVED(values))
#define SUM_OF_8(values) SUM_OF_4(HALVED(values))
#define SUM_OF_16(values) SUM_OF_8(HALVED(values))

INLINE real sum_lanes(vector values)
{
	return JOIN(SUM_OF_, VW)(values);
}

#include "outliers.h"

/* A work-item takes a vector of channels of one patch. */
KERNEL void conv2d_spread(PARAMETERS)
{
	offset channel = (offset)get_global_id(0) * VW, number = (offset)get_global_id(1);
	struct lanes lanes = lanes_within(channel, 0, CHANNELS);
	struct patch patch = patch_of(number);
	vector v[POINTS];

	if (channel >= CHANNELS || number >= PATCHES)
		return;
	workspace += number * INPUT_ROW + channel;
	UNROLLED
	for (int i = 0; i < SIDE; i++) {
		UNROLLED
		for (int j = 0; j < SIDE; j++) {
			v[i * SIDE + j] = 0;
			if (has_input(patch, i, j))
				v[i * SIDE + j] = load_lanes(
					x + X_START + input_at(patch, i, j) + channel, lanes);
		}
		transform_inputs(v + i * SIDE, 1);
	}
	UNROLLED
	for (int j = 0; j < SIDE; j++) {
		transform_inputs(v + j, SIDE);
		UNROLLED
		for (int i = 0; i < SIDE; i++)
			store_vector(v[i * SIDE + j], workspace + (i * SIDE + j) * INPUT_PLANE);
	}
}

KERNEL void conv2d_multiply(PARAMETERS)
{
	offset product = (offset)get_global_id(2), part = product / POINTS,
	       point = product % POINTS;
	struct operands operands = {
		workspace + point * INPUT_PLANE + part * GROUP_CHANNELS,
		packed + packed_column(product, 0),
		workspace + PRODUCTS_AT + point * PRODUCT_PLANE + part * N_VECTORS * VW,
	};

	MULTIPLY(operands);
}

INLINE void redo_patch(struct plain plain, struct output output, offset filter, struct lanes lanes)
{
	vector sums[PATCH];

	for (int i = 0; i < PATCH; i++) {
		sum_directly(plain, i, sums);
		UNROLLED
		for (int j = 0; j < PATCH; j++)
			if (has_output(plain.patch, i, j))
				store_finished(output, sums[j], output_at(plain.patch, i, j),
					       filter, lanes);
	}
}

/* A work-item takes a vector of filters of one patch. */
KERNEL void conv2d(PARAMETERS)
{
	offset filter = (offset)get_global_id(0) * VW, number = (offset)get_global_id(1),
	       part = (offset)get_global_id(2);
	struct lanes lanes = lanes_within(filter, 0, N);
	struct output output = { y + Y_START, BIAS, RESIDUAL };
	struct patch patch = patch_of(number);
	struct plain plain = { patch, x + X_START + part * GROUP_CHANNELS,
			       packed + packed_column(PLAIN_PRODUCT(part), filter), B_SIZE, PANEL };
	struct magnitudes seen = no_magnitudes();
	vector v[POINTS];

	if (filter >= N || number >= PATCHES)
		return;
	workspace += PRODUCTS_AT + number * PRODUCT_ROW + part * N_VECTORS * VW + filter;
	UNROLLED
	for (int j = 0; j < SIDE; j++) {
		UNROLLED
		for (int i = 0; i < SIDE; i++) {
			v[i * SIDE + j] = load_vector(workspace + (i * SIDE + j) * PRODUCT_PLANE);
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
				store_finished(output, v[i * SIDE + j], output_at(patch, i, j),
					       part * N + filter, lanes);
	}
	if (!is_even(seen) && is_spoiled(plain, seen.total))
		redo_patch(plain, output, part * N + filter, lanes);
}
