/*
 * A two-dimensional convolution, as ONNX defines it, for one shape. x is n x h x w x c, with the
 * channels innermost, and so are y and the residual, with k channels. The bias has k elements.
 *
 * Compile it with nvcc for the card that it was tuned for. It then defines these, with C linkage:
 *
 *     size_t conv2d_packed_size(void), conv2d_workspace_size(void);    in elements
 *     cudaError_t conv2d_launch_packing(weights, packed, stream);      k x c/groups x r x s, once
 *     cudaError_t conv2d_launch(x, packed, bias, residual, y, workspace, stream);
 *
 * A bias or residual that the shape does not have is left out. The arrays are on the device, start
 * on a boundary of 16 bytes and do not overlap. The workspace may be null if its size is 0.
 */
#define SPARE_CHANNELS 4
#define SPARE_FILTERS (WN * COLUMNS)

#include "indices.h"

/* Every method is PARTS x POINTS products. Depthwise, the groups lie side by side in one part. */
constexpr int PARTS = IS_DEPTHWISE ? 1 : SHAPE_GROUPS, POINTS = IS_WINOGRAD ? SIDE * SIDE : 1;
constexpr offset M = IS_WINOGRAD ? PATCHES : PIXELS, N = FILTERS / PARTS;
constexpr offset K = (IS_WINOGRAD ? 1 : TAPS) * GROUP_CHANNELS, PRODUCTS = PARTS * POINTS;
constexpr bool A_IS_K_INNER = true;

#include "../common/launch.cuh"
#include "../common/slices.cuh"
#include "../common/split.cuh"

#define PARAMETERS                                                      \
	const real *__restrict__ x, const real *__restrict__ packed,    \
		BIAS_PARAMETER RESIDUAL_PARAMETER real *__restrict__ y, \
		real *__restrict__ workspace

/* Gives each part's channels of y. */
struct results {
	real *y;
	const real *bias, *residual;

	METHOD output<real, Y_PITCH, true, Y_START> operator()(offset part) const
	{
		return { y + Y_START + part * N, bias + part * N, residual + part * N };
	}
};

#include "weights.cuh"

#if IS_DEPTHWISE
#include "depthwise.cuh"
#else
#include "../common/fma.cuh"
#include "../common/pipeline.cuh"
#if IS_WINOGRAD
#include "winograd.cuh"
#else
#include "implicit.cuh"
#endif
#endif

#ifndef __CUDACC_RTC__

extern "C" size_t conv2d_packed_size(void)
{
	return PACKED_SIZE;
}

extern "C" size_t conv2d_workspace_size(void)
{
	return WORKSPACE_SIZE;
}

extern "C" cudaError_t conv2d_launch_packing(const real *weights, real *packed, cudaStream_t stream)
{
	return launch_loose(conv2d_pack_weights, PACKING_THREADS, stream, weights, packed);
}

#define ARGUMENTS stream, x, packed, ADDENDS y, workspace

extern "C" cudaError_t conv2d_launch(PARAMETERS, cudaStream_t stream)
{
#if IS_DEPTHWISE
	return launch_loose(conv2d, STRIP_THREADS, ARGUMENTS);
#elif IS_WINOGRAD || SPLITS_IN_WORKSPACE
	cudaError_t code = cudaSuccess;

#if IS_WINOGRAD
	code = launch_loose(conv2d_spread, PATCHES * CHANNELS, ARGUMENTS);
#endif
	if (code == cudaSuccess)
		code = launch(conv2d_multiply, JOBS, THREADS, SHARED_BYTES, ARGUMENTS);
	return code != cudaSuccess ? code : launch_loose(conv2d, M * FILTERS, ARGUMENTS);
#else
	return launch(conv2d, JOBS, THREADS, SHARED_BYTES, ARGUMENTS);
#endif
}

#endif
