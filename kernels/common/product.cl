/*
 * The product of an M x K matrix A and a K x N matrix B, wherever they lie. A kernel fills in a
 * struct operands, and passes it to MULTIPLY(). The includer defines that type, and these:
 *
 * run_of_a(operands, row, run)  A row of A is RUNS runs, whose elements are A_STEP apart.
 * column_of_b(operands, column) Its elements are B_STEP apart. B_COLUMNS, N or more, may be read.
 * A_IS_TRANSPOSED, B_IS_TRANSPOSED
 * store_result(operands, sums, row, column, lanes)
 */
#pragma once

#include "grid.cl"
#include "vector.cl"

#define RUN (K / RUNS)

INLINE void clear_tile(vector sums[MR][NV])
{
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			sums[i][j] = 0;
	}
}

/* Stores the lanes that fall in the columns from @first to N. */
INLINE void store_columns(struct operands operands, vector sums, offset row, offset column,
			  offset first)
{
	if (N % GROUP_COLUMNS == 0 || (column + VW > first && column < N))
		store_result(operands, sums, row, column, lanes_within(column, first, N));
}

#if LOCAL_TILES
#include "local_tiles.cl"
#else
#include "register_tiles.cl"
#endif
