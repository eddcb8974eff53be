/*
 * For a C too narrow to fill a vector, or a transposed B that is used too little to repay packing:
 * vectors run along k, in MR x NV dot products at a time. A must not be transposed.
 */
#pragma once

#define ROWS SMALLER(IS_OPEN ? MR : SHAPE_M, MR)
/* Of the tiles for the rows that are left over. With an open m, they go one by one. */
#define SHORT_ROWS (IS_OPEN ? 1 : SHAPE_M % ROWS)
#define COLUMNS SMALLER(N, NV)
#define TILES DIVIDE_UP(M, ROWS)
#define PANELS DIVIDE_UP(N, COLUMNS)

#define B_HAS_COLUMNS (SHAPE_TRANS_B || N == 1)
#define PACKED_B_SIZE (N * K)
#define WORKSPACE_SIZE (B_HAS_COLUMNS || SHAPE_CONST_B ? 0 : DIVIDE_UP(N * K, LINE) * LINE)

INLINE void add_products(int rows, int columns, vector sums[MR][NV], const real *a, const real *b,
			 int lanes)
{
	vector of_b[NV];

	UNROLLED
	for (int j = 0; j < columns; j++)
		of_b[j] = load_lanes(b + j * K, lanes);
	UNROLLED
	for (int i = 0; i < rows; i++) {
		vector of_a = load_lanes(a + i * K, lanes);

		UNROLLED
		for (int j = 0; j < columns; j++)
			sums[i][j] += of_a * of_b[j];
	}
}

INLINE void multiply_tile(int rows, int columns, const real *restrict a, const real *restrict b,
			  struct addends addends, real *restrict c)
{
	vector sums[MR][NV];

	UNROLLED
	for (int i = 0; i < rows; i++) {
		UNROLLED
		for (int j = 0; j < columns; j++)
			sums[i][j] = (vector){ 0 };
	}
	UNROLLED_BY(KU)
	for (size_t p = 0; p != K - K % LANES; p += LANES)
		add_products(rows, columns, sums, a + p, b + p, LANES);
	if (K % LANES)
		add_products(rows, columns, sums, a + K - K % LANES, b + K - K % LANES, K % LANES);
	UNROLLED
	for (int i = 0; i < rows; i++) {
		UNROLLED
		for (int j = 0; j < columns; j++)
			c[i * N + j] = finish((vector){ sum_lanes(sums[i][j]) },
					      addends_at(addends, i * N, j), 1)[0];
	}
	activate_stored(c, N, rows, columns);
}

#define DEFINE_TILE(name, rows, columns)                                                    \
	__attribute__((noinline, unused)) static void name(const real *a, const real *b,    \
							   struct addends addends, real *c) \
	{                                                                                   \
		multiply_tile(rows, columns, a, b, addends, c);                             \
	}

DEFINE_TILE(whole_tile, ROWS, COLUMNS)
DEFINE_TILE(narrow_tile, ROWS, N % COLUMNS)
DEFINE_TILE(short_tile, SHORT_ROWS, COLUMNS)
DEFINE_TILE(corner_tile, SHORT_ROWS, N % COLUMNS)

INLINE void pack_whole_b(const real *b, real *packed)
{
	if (B_HAS_COLUMNS)
		__builtin_memcpy(packed, b, N * K * sizeof(real));
	else
		transpose(b, N, packed, K, K, N);
}

INLINE void multiply(size_t m, const real *a, const real *b, struct addends addends, real *c,
		     struct range tiles, struct range panels, real *workspace)
{
	struct range outer = ROWS_OUTSIDE ? tiles : panels, inner = ROWS_OUTSIDE ? panels : tiles;

	if (WORKSPACE_SIZE > 0) {
		pack_whole_b(b, workspace);
		b = workspace;
	}
	for (size_t i = outer.first; i < outer.end; i++) {
		for (size_t j = inner.first; j < inner.end; j++) {
			size_t row = (ROWS_OUTSIDE ? i : j) * ROWS,
			       column = (ROWS_OUTSIDE ? j : i) * COLUMNS;
			int is_narrow = N % COLUMNS && column + COLUMNS > N;
			int is_short = M % ROWS && row + ROWS > M;

			if (!is_short)
				(is_narrow ? narrow_tile : whole_tile)(
					a + row * K, b + column * K,
					addends_at(addends, row * N, column), c + row * N + column);
			for (; is_short && row < M; row += SHORT_ROWS)
				(is_narrow ? corner_tile : short_tile)(
					a + row * K, b + column * K,
					addends_at(addends, row * N, column), c + row * N + column);
		}
	}
}
