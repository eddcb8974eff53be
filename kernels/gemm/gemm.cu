/*
 * C = A * B, row-major, for one shape. A is m x k, B is k x n and C is m x n; with trans_a or
 * trans_b, that matrix is stored transposed. A batch is so many of each, one after another. The
 * bias has n elements, and the residual is laid out as C is.
 *
 * Compile it for the card that it was tuned for, which for an H100 takes
 * nvcc -gencode arch=compute_90a,code=sm_90a. It then defines these, with C linkage:
 *
 *     size_t gemm_workspace_bytes(void);
 *     cudaError_t gemm_launch(a, b, bias, residual, c, workspace, stream);
 *
 * A bias or residual that the shape does not have is left out. The arrays are on the device, start
 * on a boundary of 16 bytes and do not overlap. The workspace may be null if it has no bytes.
 */
#ifndef __CUDACC_RTC__
#include <cuda.h>
#endif

/* GPUs are much quicker with 32-bit indices. Tiles reach a little beyond the matrices. */
#define FITS_32_BITS(rows, columns) (((rows) + 512) * ((columns) + 512) < 0x7f000000)
#if FITS_32_BITS(SHAPE_M, SHAPE_K) && FITS_32_BITS(SHAPE_K, SHAPE_N) && \
	FITS_32_BITS(SHAPE_M, SHAPE_N)
typedef int offset;
#else
typedef long long offset;
#endif

constexpr offset M = SHAPE_M, N = SHAPE_N, K = SHAPE_K, PRODUCTS = SHAPE_BATCH;
constexpr bool A_IS_K_INNER = !SHAPE_TRANS_A, B_IS_K_INNER = SHAPE_TRANS_B;

#include "../common/launch.cuh"
#include "../common/split.cuh"

#define ENGINE_fma 1
#define ENGINE_mma 2
#define ENGINE_wgmma 3
#define ENGINE_IS(word) (JOIN(ENGINE_, ENGINE) == ENGINE_##word)

#if ENGINE_IS(wgmma)
#include "hopper.cuh"
#else
#if ENGINE_IS(mma)
#include "mma.cuh"
#else
#include "../common/fma.cuh"
#endif
#include "../common/pipeline.cuh"
#endif

constexpr size_t WORKSPACE_SIZE = SPLIT_WORKSPACE_SIZE;

#define OPERANDS const real *__restrict__ a, const real *__restrict__ b
#define THE_REST BIAS_PARAMETER RESIDUAL_PARAMETER real *__restrict__ c, sum *__restrict__ workspace

/* Gives each product's C. */
struct results {
	real *c;
	const real *bias, *residual;

	METHOD output<real, N, true> operator()(size_t product) const
	{
		return { c + product * M * N, bias, residual + product * M * N };
	}
};

#if ENGINE_IS(wgmma)

PRODUCT_KERNEL void gemm(const __grid_constant__ tensor_map a, const __grid_constant__ tensor_map b,
			 THE_REST)
{
	multiply(&a, &b, results{ c, BIAS, RESIDUAL });
}

#else

template <class destination>
INLINE void multiply_matrices(const job &job, OPERANDS, const destination &result)
{
	multiply(job, matrix<M, A_IS_K_INNER>{ a + (size_t)job.product * M * K },
		 matrix<N, B_IS_K_INNER>{ b + (size_t)job.product * K * N }, result);
}

#if SPLITS_IN_WORKSPACE

PRODUCT_KERNEL void gemm_multiply(OPERANDS, THE_REST)
{
	job job = job_of(blockIdx.x);

	multiply_matrices(job, a, b, part_in_workspace(workspace, job));
}

LOOSE_KERNEL void gemm(OPERANDS, THE_REST)
{
	add_up_workspace(workspace, results{ c, BIAS, RESIDUAL });
}

#else

PRODUCT_KERNEL void gemm(OPERANDS, THE_REST)
{
	job job = job_of(blockIdx.x);

	multiply_matrices(job, a, b, results{ c, BIAS, RESIDUAL }(job.product));
}

#endif
#endif

#ifndef __CUDACC_RTC__

extern "C" size_t gemm_workspace_bytes(void)
{
	return WORKSPACE_SIZE * sizeof(sum);
}

extern "C" cudaError_t gemm_launch(OPERANDS, THE_REST, cudaStream_t stream)
{
#if ENGINE_IS(wgmma)
	int device = 0, multiprocessors = 0;
	tensor_map a_map, b_map;
	cudaError_t code;

	if ((code = cudaGetDevice(&device)) != cudaSuccess ||
	    (code = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount,
					   device)) != cudaSuccess ||
	    (code = make_map(a, A_IS_K_INNER ? K : M, A_IS_K_INNER ? M : K, PRODUCTS, BOX,
			     &a_map)) != cudaSuccess ||
	    (code = make_map(b, B_IS_K_INNER ? K : N, B_IS_K_INNER ? N : K, PRODUCTS, BOX,
			     &b_map)) != cudaSuccess)
		return code;
	return launch(gemm, PERSISTENT ? SMALLER(JOBS, multiprocessors / 2 * 2) : JOBS, THREADS,
		      SHARED_BYTES, stream, a_map, b_map, ADDENDS c, workspace);
#elif SPLITS_IN_WORKSPACE
	cudaError_t code = launch(gemm_multiply, JOBS, THREADS, SHARED_BYTES, stream, a, b,
				  ADDENDS c, workspace);

	return code != cudaSuccess
		       ? code
		       : launch_loose(gemm, RESULTS, stream, a, b, ADDENDS c, workspace);
#else
	return launch(gemm, JOBS, THREADS, SHARED_BYTES, stream, a, b, ADDENDS c, workspace);
#endif
}

#endif
