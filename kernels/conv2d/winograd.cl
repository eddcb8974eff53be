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

/* Its first pixel in y. */
struct patch {
	offset image, row, column;
};

INLINE struct patch patch_of(offset number)
{
	struct patch patch = { number / (PATCH_ROWS * PATCH_COLUMNS),
			       number / PATCH_COLUMNS % PATCH_ROWS * PATCH,
			       number % PATCH_COLUMNS * PATCH };

	return patch;
}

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
			offset row = IN_ROW(patch.row, i), column = IN_COLUMN(patch.column, j);

			v[i * SIDE + j] = 0;
			if (row >= 0 && row < IN_H && column >= 0 && column < IN_W)
				v[i * SIDE + j] = load_lanes(
					x + X_START + IN_PIXEL(patch.image, row, column) + channel,
					lanes);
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

/* A work-item takes a vector of filters of one patch. */
KERNEL void conv2d(PARAMETERS)
{
	offset filter = (offset)get_global_id(0) * VW, number = (offset)get_global_id(1),
	       part = (offset)get_global_id(2);
	struct lanes lanes = lanes_within(filter, 0, N);
	struct output output = { y + Y_START, BIAS, RESIDUAL };
	struct patch patch = patch_of(number);
	vector v[POINTS];

	if (filter >= N || number >= PATCHES)
		return;
	workspace += PRODUCTS_AT + number * PRODUCT_ROW + part * N_VECTORS * VW + filter;
	UNROLLED
	for (int j = 0; j < SIDE; j++) {
		UNROLLED
		for (int i = 0; i < SIDE; i++)
			v[i * SIDE + j] = load_vector(workspace + (i * SIDE + j) * PRODUCT_PLANE);
		transform_products(v + j, SIDE);
	}
	UNROLLED
	for (int i = 0; i < PATCH; i++) {
		transform_products(v + i * SIDE, 1);
		UNROLLED
		for (int j = 0; j < PATCH; j++) {
			offset row = patch.row + i, column = patch.column + j;

			if ((OUT_H % PATCH == 0 || row < OUT_H) &&
			    (OUT_W % PATCH == 0 || column < OUT_W))
				store_finished(output, v[i * SIDE + j],
					       OUT_PIXEL(patch.image, row, column),
					       part * N + filter, lanes);
		}
	}
}
