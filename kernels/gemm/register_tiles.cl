/* For CPUs, whose caches do what local memory would, and on which a barrier is very slow. */

static inline vector load_b(global const real *b, offset p, offset column)
{
	real lanes[VW];

	if (!SHAPE_TRANS_B)
		return load_vector(&B(p, column));
	UNROLLED
	for (int lane = 0; lane < VW; lane++)
		lanes[lane] = B(p, column + lane);
	return load_vector(lanes);
}

/* A tile that would stick out moves inside, so the loop has no checks. It writes only its own part.
 */
static inline void multiply(global const real *a, global const real *b, global real *c,
			    offset own_row, offset own_column)
{
	offset row = min(own_row, (offset)(M - MR)), column = min(own_column, (offset)(N - NR));
	vector sums[MR][NV];

	if (own_row >= M || own_column >= N)
		return;
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			sums[i][j] = 0;
	}
	for (offset p = 0; p < K; p++) {
		vector of_b[NV];

		UNROLLED
		for (int j = 0; j < NV; j++)
			of_b[j] = load_b(b, p, column + j * VW);
		UNROLLED
		for (int i = 0; i < MR; i++) {
			UNROLLED
			for (int j = 0; j < NV; j++)
				sums[i][j] += A(row + i, p) * of_b[j];
		}
	}
	UNROLLED
	for (int i = 0; i < MR; i++) {
		UNROLLED
		for (int j = 0; j < NV; j++)
			if (M % MR == 0 || row + i >= own_row)
				store_columns(sums[i][j], c + (row + i) * N, column + j * VW,
					      own_column);
	}
}
