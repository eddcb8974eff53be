/* For CPUs, whose caches do what local memory would, and on which a barrier is very slow. */

#define OWN_ROW (GROUP_ROW + (offset)get_local_id(1) * MR)
#define OWN_COLUMN (GROUP_COLUMN + (offset)get_local_id(0) * NR)

/* A tile that would stick out moves inside, so that the loop has no checks. */
#define MOVED_INSIDE(first, size, total) \
	((total) % (size) ? SMALLER(first, (total) - (size)) : (first))

INLINE vector load_b(global const real *from, int column)
{
	real lanes[VW];

	if (!B_IS_TRANSPOSED)
		return load_vector(from + column);
	UNROLLED
	for (int lane = 0; lane < VW; lane++)
		lanes[lane] = from[(offset)(column + lane) * K];
	return load_vector(lanes);
}

INLINE void add_run(vector sums[MR][NV], global const real *a[MR], global const real *b)
{
	for (offset p = 0; p < RUN; p++) {
		vector of_b[NV];

		UNROLLED
		for (int j = 0; j < NV; j++)
			of_b[j] = load_b(b + p * B_STEP, j * VW);
		UNROLLED
		for (int i = 0; i < MR; i++) {
			UNROLLED
			for (int j = 0; j < NV; j++)
				sums[i][j] += a[i][p * A_STEP] * of_b[j];
		}
	}
}

/* A tile that has moved writes only its own part. */
INLINE void store_tile(struct operands operands, vector sums[MR][NV], offset row, offset moved_rows,
		       offset column)
{
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			if (i >= moved_rows)
				store_columns(operands, sums[i][j], row + i, column + j * VW,
					      OWN_COLUMN);
	}
}

INLINE void multiply(struct operands operands)
{
	offset row = MOVED_INSIDE(OWN_ROW, MR, M), column = MOVED_INSIDE(OWN_COLUMN, NR, B_COLUMNS);
	vector sums[MR][NV];

	if (OWN_ROW >= M || OWN_COLUMN >= N)
		return;
	clear_tile(sums);
	for (int run = 0; run < RUNS; run++) {
		global const real *a[MR];

		UNROLLED
		for (int i = 0; i < MR; i++)
			a[i] = run_of_a(operands, row + i, run);
		add_run(sums, a, column_of_b(operands, column) + run * RUN * B_STEP);
	}
	store_tile(operands, sums, row, OWN_ROW - row, column);
}

#define MULTIPLY(operands) multiply(operands)
