/* A batch of matrix products, as in gemm.c, but of any sizes: attention's, at an open length. */
#include "tiles.h"

#include "../common/transpose.h"

#define M SHAPE_M
#define N SHAPE_N
#define K SHAPE_K
#define PANELS DIVIDE_UP(N, NR)
/* So much of a transposed B is turned round at a time. Any other is read where it lies. */
#define MOST_DEPTH 128

INLINE void multiply_panel(struct width width, sizes open_sizes, const real *a, const real *b,
			   offset p, offset depth, struct addends addends, real *c)
{
	for (offset row = 0; row < M; row += MR) {
		const real *rows[MR];
		vector sums[MR][NV];

		UNROLLED
		for (int i = 0; i < MR; i++)
			rows[i] = SHAPE_TRANS_A ? a + p * M + SMALLER(row + i, M - 1)
						: a + SMALLER(row + i, M - 1) * K + p;
		clear_tile(width, sums);
		add_products(width, sums, rows, SHAPE_TRANS_A ? M : 1, b, SHAPE_TRANS_B ? NR : N,
			     depth);
		store_tile(width, sums, M - row, addends_at(addends, row * N, 0), c + row * N, N,
			   p == 0, p + depth == K);
	}
}

/* One panel of one matrix. */
static void do_item(sizes open_sizes, const struct job *job, offset item)
{
	offset matrix = item / PANELS, column = item % PANELS * NR;
	offset columns = SMALLER(N - column, NR), stretch = SHAPE_TRANS_B ? MOST_DEPTH : K;
	const real *b = job->b + matrix * K * N;
	_Alignas(64) real turned[MOST_DEPTH * NR];

	for (offset p = 0; p < K; p += stretch) {
		offset depth = SMALLER(stretch, K - p);

		if (SHAPE_TRANS_B)
			transpose(b + column * K + p, K, turned, NR, columns, depth);
		WITH_WIDTH(columns, multiply_panel, open_sizes, job->a + matrix * M * K,
			   SHAPE_TRANS_B ? turned : b + column, p, depth,
			   addends_at(job->addends, matrix * M * N, column),
			   job->c + matrix * M * N + column);
	}
}

void operate(sizes open_sizes, const real *a, const real *b,
	     BIAS_PARAMETER RESIDUAL_PARAMETER real *c)
{
	do_job((struct job){ open_sizes, a, b, { BIAS, RESIDUAL }, c, SHAPE_BATCH * PANELS },
	       (double)SHAPE_BATCH * M * N * K);
}
