/*
 * C = A * B, row-major, for one shape. A is m x k, B is k x n and C is m x n; with trans_a or
 * trans_b, that matrix is stored transposed. A batch is so many of each, one after another. The
 * bias has n elements, and the residual is laid out as C is.
 *
 * Launch it with the global size (GLOBAL_X, GLOBAL_Y, SHAPE_BATCH) and the local size (WX, WY, 1).
 * Each work-item keeps MR rows by NV vectors of C in registers.
 */
#define M SHAPE_M
#define N SHAPE_N
#define K SHAPE_K

/* GPUs are much quicker with 32-bit indices. */
#if M * K < 0x7f000000 && K * N < 0x7f000000 && M * N < 0x7f000000
typedef int offset;
#else
typedef long offset;
#endif

#include "../common/epilogue.cl"

#define RUNS 1
#define A_IS_TRANSPOSED SHAPE_TRANS_A
#define A_STEP (SHAPE_TRANS_A ? M : 1)
#define B_IS_TRANSPOSED SHAPE_TRANS_B
#define B_STEP (SHAPE_TRANS_B ? 1 : N)
#define B_COLUMNS N

struct operands {
	global const real *a, *b;
	struct output c;
};

INLINE global const real *run_of_a(struct operands operands, offset row, int run)
{
	return operands.a + row * (SHAPE_TRANS_A ? 1 : K);
}

INLINE global const real *column_of_b(struct operands operands, offset column)
{
	return operands.b + column * (SHAPE_TRANS_B ? K : 1);
}

INLINE void store_result(struct operands operands, vector sums, offset row, offset column,
			 struct lanes lanes)
{
	store_finished(operands.c, sums, get_global_id(2) * M * N + row * N, column, lanes);
}

#include "../common/product.cl"

KERNEL void gemm(global const real *restrict a, global const real *restrict b,
		 BIAS_PARAMETER RESIDUAL_PARAMETER global real *restrict c)
{
	size_t matrix = get_global_id(2);
	struct operands operands = { a + matrix * M * K,
				     b + matrix * K * N,
				     { c, BIAS, RESIDUAL } };

	MULTIPLY(operands);
}
