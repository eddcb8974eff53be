/*
 * C = A * B, row-major, for one shape. A is m x k, B is k x n and C is m x n; with trans_a or
 * trans_b, that matrix is stored transposed. A batch is so many of each, one after another.
 *
 * Launch it with the global size (GLOBAL_X, GLOBAL_Y, SHAPE_BATCH) and the local size (WX, WY, 1).
 * Each work-item keeps MR rows by NV vectors of C in registers.
 */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define TYPE_float32 float
#define TYPE_float64 double
#define REAL JOIN(TYPE_, SHAPE_DTYPE)

typedef REAL real;
#if VW == 1
typedef real vector;
#define load_vector(from) (*(from))
#define store_vector(value, to) (*(to) = (value))
#else
typedef JOIN(REAL, VW) vector;
#define load_vector(from) JOIN(vload, VW)(0, from)
#define store_vector(value, to) JOIN(vstore, VW)(value, 0, to)
#endif

#define M SHAPE_M
#define N SHAPE_N
#define K SHAPE_K

/* GPUs are much quicker with 32-bit indices. */
#if M * K < 0x7f000000 && K * N < 0x7f000000 && M * N < 0x7f000000
typedef int offset;
#else
typedef long offset;
#endif

#define UNROLLED _Pragma("unroll")
#define DIVIDE_UP(a, b) (((a) + (b)-1) / (b))
#define NR (NV * VW)
#define GROUP_ROWS (WY * MR)
#define GROUP_COLUMNS (WX * NR)
#define ROW_GROUPS DIVIDE_UP(M, GROUP_ROWS)
#define COLUMN_GROUPS DIVIDE_UP(N, GROUP_COLUMNS)
#define GLOBAL_X (WX * (ROWS_FIRST ? ROW_GROUPS : COLUMN_GROUPS))
#define GLOBAL_Y (WY * (ROWS_FIRST ? COLUMN_GROUPS : ROW_GROUPS))

#define A(i, p) a[SHAPE_TRANS_A ? (offset)(p)*M + (i) : (offset)(i)*K + (p)]
#define B(p, j) b[SHAPE_TRANS_B ? (offset)(j)*K + (p) : (offset)(p)*N + (j)]

/* Writes the lanes that fall in the columns from @first to N. */
static inline void store_columns(vector sums, global real *row, offset column, offset first)
{
	real lanes[VW];

	if (N % GROUP_COLUMNS == 0 || (column >= first && column + VW <= N)) {
		store_vector(sums, row + column);
		return;
	}
	store_vector(sums, lanes);
	for (int lane = 0; lane < VW; lane++)
		if (column + lane >= first && column + lane < N)
			row[column + lane] = lanes[lane];
}

#if LOCAL_TILES
#include "local_tiles.cl"
#else
#include "register_tiles.cl"
#endif

kernel __attribute__((reqd_work_group_size(WX, WY, 1))) void
gemm(global const real *restrict a, global const real *restrict b, global real *restrict c)
{
	offset group_row = (offset)get_group_id(ROWS_FIRST ? 0 : 1) * GROUP_ROWS;
	offset group_column = (offset)get_group_id(ROWS_FIRST ? 1 : 0) * GROUP_COLUMNS;
	size_t matrix = get_global_id(2);

	a += matrix * M * K;
	b += matrix * K * N;
	c += matrix * M * N;
#if LOCAL_TILES
	local real a_tile[KT][GROUP_ROWS + PAD], b_tile[KT][GROUP_COLUMNS];

	multiply(a, b, c, group_row, group_column, a_tile, b_tile);
#else
	multiply(a, b, c, group_row + (offset)get_local_id(1) * MR,
		 group_column + (offset)get_local_id(0) * NR);
#endif
}
