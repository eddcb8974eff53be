/*
 * C = A * B, row-major, for one shape. A is m x k, B is k x n and C is m x n; with trans_a or
 * trans_b, that matrix is stored transposed. A batch is so many of each, one after another.
 * A bias has n elements, and a residual is laid out as C is, with which it must not overlap.
 *
 * With const_b, pass B once through gemm_pack_b(), into gemm_packed_b_size() elements, and give
 * gemm() the result as its b. Arrays need no alignment, but are fastest on a 64-byte boundary.
 *
 * With open_m, gemm_open() takes any m, and every config packs B in the same way.
 */
#if SHAPE_CONST_B
#define PACKS_ONCE
#endif

#include "../common/parallel.h"
#include "../common/shares.h"
#include "../common/tile.h"
#include "../common/transpose.h"
#include "../common/workspace.h"

#if defined(SHAPE_OPEN_M) && SHAPE_OPEN_M
#define IS_OPEN 1
#else
#define IS_OPEN 0
#endif

/* Whatever uses this has an m in scope. */
#define M (IS_OPEN ? m : (size_t)SHAPE_M)
#define N ((size_t)SHAPE_N)
#define K ((size_t)SHAPE_K)
#define BATCH ((size_t)SHAPE_BATCH)

/*
 * Each method cuts C into TILES x PANELS pieces, and provides PACKED_B_SIZE, WORKSPACE_SIZE
 * (both in elements), pack_whole_b() and multiply().
 */
#if DOT
#include "dot.h"
#else
#include "outer.h"
#endif

struct product {
	size_t m;
	const real *a, *b;
	struct addends addends;
	real *c, *workspace;
};

static void multiply_part(void *context, int part)
{
	const struct product *product = context;
	struct range batch = share(BATCH, SPLIT_BATCH, part);
	size_t m = product->m;

	for (size_t i = batch.first; i < batch.end; i++)
		multiply(m, product->a + i * M * K,
			 product->b + i * (SHAPE_CONST_B ? PACKED_B_SIZE : K * N),
			 addends_at(product->addends, i * M * N, 0), product->c + i * M * N,
			 share(TILES, SPLIT_ROWS, part), share(PANELS, SPLIT_COLUMNS, part),
			 WORKSPACE_SIZE > 0 ? product->workspace + part * WORKSPACE_SIZE : NULL);
}

INLINE void run_product(struct product product)
{
	size_t m = product.m;

	if (m == 0)
		return;
	if (WORKSPACE_SIZE > 0) {
		product.workspace = workspace_take(THREADS * WORKSPACE_SIZE * sizeof(real));
		/* The signature has no way to say so, and a wrong product would be worse. */
		if (!product.workspace)
			__builtin_abort();
	}
	run_parts(multiply_part, &product);
	if (WORKSPACE_SIZE > 0)
		workspace_return(product.workspace);
}

#if IS_OPEN
__attribute__((noinline)) void gemm_open(size_t m, const real *a, const real *b,
					 BIAS_PARAMETER RESIDUAL_PARAMETER real *c)
{
	run_product((struct product){ m, a, b, { BIAS, RESIDUAL }, c, NULL });
}
#endif

void gemm(const real *a, const real *b, BIAS_PARAMETER RESIDUAL_PARAMETER real *c)
{
#if IS_OPEN
	/* Hidden from the compiler, so that the code that is timed is the code for any m. */
	volatile size_t m = SHAPE_M;

	gemm_open(m, a, b, ADDENDS c);
#else
	run_product((struct product){ SHAPE_M, a, b, { BIAS, RESIDUAL }, c, NULL });
#endif
}

#if SHAPE_CONST_B
size_t gemm_packed_b_size(void)
{
	return BATCH * PACKED_B_SIZE;
}

void gemm_pack_b(const real *b, real *packed)
{
	for (size_t i = 0; i < BATCH; i++)
		pack_whole_b(b + i * K * N, packed + i * PACKED_B_SIZE);
}
#endif
