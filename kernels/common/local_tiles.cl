/*
 * For GPUs: a work-group stages KT columns of A and rows of B in local memory. Neighbouring items
 * take neighbouring rows and vectors, so that their accesses coalesce and hit different banks.
 */

#define ITEMS (WX * WY)

struct tiles {
	real b[KT][GROUP_COLUMNS], a[KT][GROUP_ROWS + PAD];
};

INLINE real element_of_a(struct operands operands, offset row, offset p)
{
	int run = RUNS > 1 ? (int)(p / RUN) : 0;

	return run_of_a(operands, row, run)[(p - run * RUN) * A_STEP];
}

/* Each matrix is read along its rows as stored. What lies outside it is staged as zero. */
INLINE void stage(struct operands operands, offset row, offset column, offset first,
		  local struct tiles *tiles)
{
	int item = (int)(get_local_id(1) * WX + get_local_id(0));

	UNROLLED
	for (int step = 0; step < DIVIDE_UP(KT * GROUP_ROWS, ITEMS); step++) {
		int at = step * ITEMS + item;
		int i = A_IS_TRANSPOSED ? at % GROUP_ROWS : at / KT,
		    p = A_IS_TRANSPOSED ? at / GROUP_ROWS : at % KT;
		bool inside =
			(M % GROUP_ROWS == 0 || row + i < M) && (K % KT == 0 || first + p < K);

		if (KT * GROUP_ROWS % ITEMS == 0 || at < KT * GROUP_ROWS)
			tiles->a[p][i] = inside ? element_of_a(operands, row + i, first + p) : 0;
	}
	UNROLLED
	for (int step = 0; step < DIVIDE_UP(KT * GROUP_COLUMNS, ITEMS); step++) {
		int at = step * ITEMS + item;
		int j = B_IS_TRANSPOSED ? at / KT : at % GROUP_COLUMNS,
		    p = B_IS_TRANSPOSED ? at % KT : at / GROUP_COLUMNS;
		bool inside = (B_COLUMNS % GROUP_COLUMNS == 0 || column + j < B_COLUMNS) &&
			      (K % KT == 0 || first + p < K);

		if (KT * GROUP_COLUMNS % ITEMS == 0 || at < KT * GROUP_COLUMNS)
			tiles->b[p][j] =
				inside ? column_of_b(operands, column + j)[(first + p) * B_STEP]
				       : 0;
	}
}

INLINE void multiply(struct operands operands, local struct tiles *tiles)
{
	int x = (int)get_local_id(0), y = (int)get_local_id(1);
	offset row = GROUP_ROW, column = GROUP_COLUMN;
	vector sums[MR][NV];

	clear_tile(sums);
	for (offset first = 0; first < K; first += KT) {
		stage(operands, row, column, first, tiles);
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int p = 0; p < KT; p++) {
			vector of_b[NV];

			UNROLLED
			for (int j = 0; j < NV; j++)
				of_b[j] = load_vector(&tiles->b[p][(j * WX + x) * VW]);
			UNROLLED
			for (int i = 0; i < MR; i++) {
				UNROLLED
				for (int j = 0; j < NV; j++)
					sums[i][j] += tiles->a[p][i * WY + y] * of_b[j];
			}
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			if (M % GROUP_ROWS == 0 || row + i * WY + y < M)
				store_columns(operands, sums[i][j], row + i * WY + y,
					      column + (j * WX + x) * VW, 0);
	}
}

/* Only a kernel's outermost block may declare local memory. */
#define MULTIPLY(operands)        \
	local struct tiles tiles; \
	multiply(operands, &tiles)
