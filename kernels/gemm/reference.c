/* What every gemm is checked against: plain loops, summed in double precision. */
#include "../common/reference.h"

#define M ((size_t)SHAPE_M)
#define N ((size_t)SHAPE_N)
#define K ((size_t)SHAPE_K)

/* Several columns at once, so that B is read along its rows. */
#define COLUMNS 64

static void multiply_strip(const real *a, const real *b, size_t i, size_t first, size_t count,
			   double *sums)
{
	for (size_t p = 0; p < K; p++) {
		double of_a = a[SHAPE_TRANS_A ? p * M + i : i * K + p];

		for (size_t j = 0; j < count; j++)
			sums[j] +=
				of_a * b[SHAPE_TRANS_B ? (first + j) * K + p : p * N + first + j];
	}
}

void gemm_reference(const real *a, const real *b, BIAS_PARAMETER RESIDUAL_PARAMETER real *c)
{
	for (size_t batch = 0; batch < SHAPE_BATCH; batch++, a += M * K, b += K * N) {
		for (size_t first = 0; first < N; first += COLUMNS) {
			for (size_t i = 0; i < M; i++) {
				size_t count = SMALLER(N - first, COLUMNS),
				       at = (batch * M + i) * N + first;
				double sums[COLUMNS] = { 0 };

				multiply_strip(a, b, i, first, count, sums);
				for (size_t j = 0; j < count; j++)
					c[at + j] =
						finish(sums[j], BIAS, first + j, RESIDUAL, at + j);
			}
		}
	}
}
