/*
 * For GPUs: a work-group stages KT columns of A and rows of B in local memory. Neighbouring items
 * take neighbouring rows and vectors, so that their accesses coalesce and hit different banks.
 */

#define ITEMS (WX * WY)

/* Each matrix is read along its rows as stored. What lies outside it is staged as zero. */
static inline void stage(global const real *a, global const real *b, offset row, offset column,
			 offset first, local real a_tile[KT][GROUP_ROWS + PAD],
			 local real b_tile[KT][GROUP_COLUMNS])
{
	int item = (int)(get_local_id(1) * WX + get_local_id(0));

	UNROLLED
	for (int step = 0; step < DIVIDE_UP(KT * GROUP_ROWS, ITEMS); step++) {
		int at = step * ITEMS + item;
		int i = SHAPE_TRANS_A ? at % GROUP_ROWS : at / KT,
		    p = SHAPE_TRANS_A ? at / GROUP_ROWS : at % KT;
		bool inside =
			(M % GROUP_ROWS == 0 || row + i < M) && (K % KT == 0 || first + p < K);

		if (KT * GROUP_ROWS % ITEMS == 0 || at < KT * GROUP_ROWS)
			a_tile[p][i] = inside ? A(row + i, first + p) : 0;
	}
	UNROLLED
	for (int step = 0; step < DIVIDE_UP(KT * GROUP_COLUMNS, ITEMS); step++) {
		int at = step * ITEMS + item;
		int j = SHAPE_TRANS_B ? at / KT : at % GROUP_COLUMNS,
		    p = SHAPE_TRANS_B ? at % KT : at / GROUP_COLUMNS;
		bool inside = (N % GROUP_COLUMNS == 0 || column + j < N) &&
			      (K % KT == 0 || first + p < K);

		if (KT * GROUP_COLUMNS % ITEMS == 0 || at < KT * GROUP_COLUMNS)
			b_tile[p][j] = inside ? B(first + p, column + j) : 0;
	}
}

static inline void multiply(global const real *a, global const real *b, global real *c, offset row,
			    offset column, local real a_tile[KT][GROUP_ROWS + PAD],
			    local real b_tile[KT][GROUP_COLUMNS])
{
	int x = (int)get_local_id(0), y = (int)get_local_id(1);
	vector sums[MR][NV];

	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			sums[i][j] = 0;
	}
	for (offset first = 0; first < K; first += KT) {
		stage(a, b, row, column, first, a_tile, b_tile);
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int p = 0; p < KT; p++) {
			vector of_b[NV];

			UNROLLED
			for (int j = 0; j < NV; j++)
				of_b[j] = load_vector(&b_tile[p][(j * WX + x) * VW]);
			UNROLLED
			for (int i = 0; i < MR; i++) {
				UNROLLED
				for (int j = 0; j < NV; j++)
					sums[i][j] += a_tile[p][i * WY + y] * of_b[j];
			}
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			if (M % GROUP_ROWS == 0 || row + i * WY + y < M)
				store_columns(sums[i][j], c + (row + i * WY + y) * N,
					      column + (j * WX + x) * VW, 0);
	}
}
