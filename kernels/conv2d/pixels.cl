/* A convolution as a product: a row of A is all that lies under the filter at one pixel. */
#pragma once

#define A_IS_TRANSPOSED 0
#define A_STEP 1
#define PART ((offset)(PARTS > 1 ? get_global_id(2) : 0))

struct operands {
	global const real *x, *packed;
	struct output y;
};

/* The part's channels at one pixel of x, or as many zeros. */
INLINE global const real *channels_at(struct operands operands, offset image, offset row,
				      offset column, bool exists)
{
	return exists ? operands.x + IN_PIXEL(image, row, column) + PART * GROUP_CHANNELS
		      : operands.packed + ZEROS_AT;
}

INLINE global const real *run_of_a(struct operands operands, offset pixel, int tap)
{
	offset row = IN_ROW(pixel / OUT_W % OUT_H, tap / SHAPE_S),
	       column = IN_COLUMN(pixel % OUT_W, tap % SHAPE_S);

	/* Compilers do not see that the divisions then cancel. */
	if (TAPS * SHAPE_STRIDE_H * SHAPE_STRIDE_W == 1 && OUT_H == IN_H && OUT_W == IN_W)
		return channels_at(operands, 0, 0, pixel, true);
	return channels_at(operands, pixel / (OUT_H * OUT_W), row, column,
			   HAS_ROW(row) && HAS_COLUMN(column));
}

INLINE global const real *column_of_b(struct operands operands, offset column)
{
	return operands.packed + packed_column(PART, column);
}

INLINE void store_result(struct operands operands, vector sums, offset pixel, offset column,
			 struct lanes lanes)
{
	store_finished(operands.y, sums, pixel * Y_PITCH, PART * N + column, lanes);
}

#include "../common/product.cl"
