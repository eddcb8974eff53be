/* What every gemm is checked against: plain loops, summed in double precision. */
#include <stdlib.h>

#include "../common/reference.h"

#define M ((size_t)SHAPE_M)
#define N ((size_t)SHAPE_N)
#define K ((size_t)SHAPE_K)

/* A few rows by a strip of columns at once, or sizes that suit a GPU would take minutes. */
#define ROWS 3
#define COLUMNS 16

typedef double strip_row[COLUMNS];

/* Here and below, what lies beyond the matrix repeats its edge, and is dropped in the end. */
static void copy_strip(const real *b, size_t first, strip_row *strip)
{
	for (size_t p = 0; p < K; p++) {
		for (size_t j = 0; j < COLUMNS; j++) {
			size_t column = SMALLER(first + j, N - 1);

			strip[p][j] = value_of(b[SHAPE_TRANS_B ? column * K + p : p * N + column]);
		}
	}
}

static void multiply_strip(const real *a, size_t first, strip_row *restrict strip,
			   strip_row *restrict sums)
{
	for (size_t p = 0; p < K; p++) {
#pragma GCC unroll 16
		for (size_t i = 0; i < ROWS; i++) {
			size_t row = SMALLER(first + i, M - 1);
			double of_a = value_of(a[SHAPE_TRANS_A ? p * M + row : row * K + p]);

#pragma GCC unroll 16
			for (size_t j = 0; j < COLUMNS; j++)
				sums[i][j] += of_a * strip[p][j];
		}
	}
}

void gemm_reference(const real *a, const real *b, BIAS_PARAMETER RESIDUAL_PARAMETER real *c)
{
	strip_row *strip = malloc(K * sizeof(*strip));

	if (!strip)
		abort();
	for (size_t batch = 0; batch < SHAPE_BATCH; batch++, a += M * K, b += K * N) {
		for (size_t left = 0; left < N; left += COLUMNS) {
			copy_strip(b, left, strip);
			for (size_t top = 0; top < M; top += ROWS) {
				strip_row sums[ROWS] = { 0 };

				multiply_strip(a, top, strip, sums);
				for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
					size_t row = top + i / COLUMNS, column = left + i % COLUMNS;
					size_t at = (batch * M + row) * N + column;

					if (row < M && column < N)
						c[at] = finish(sums[i / COLUMNS][i % COLUMNS], BIAS,
							       column, RESIDUAL, at);
				}
			}
		}
	}
	free(strip);
}

void gemm_reference_with_workspace(const real *a, const real *b,
				   BIAS_PARAMETER RESIDUAL_PARAMETER real *c, const void *workspace)
{
	(void)workspace;
	gemm_reference(a, b, ADDENDS c);
}
