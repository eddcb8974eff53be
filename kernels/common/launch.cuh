/* How kernels are launched, and for nvcc, the means to do so from a host program. */
#pragma once

#include "tiling.cuh"

/* Of kernels whose threads have nothing to do with each other. */
constexpr int LOOSE_THREADS = 128;

#define LOOSE_KERNEL extern "C" __global__ __launch_bounds__(LOOSE_THREADS)

INLINE offset thread_number()
{
	return (offset)blockIdx.x * LOOSE_THREADS + threadIdx.x;
}

#ifndef __CUDACC_RTC__

template <class... parameters, class... arguments>
static cudaError_t launch(void (*kernel)(parameters...), size_t blocks, int threads,
			  int shared_bytes, cudaStream_t stream, arguments... given)
{
	/* Past 48 KB, a kernel has to ask. */
	cudaError_t code =
		shared_bytes <= 48 << 10
			? cudaSuccess
			: cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
					       shared_bytes);
	cudaLaunchConfig_t config = { (unsigned)blocks, (unsigned)threads, (size_t)shared_bytes,
				      stream };

	return code == cudaSuccess ? cudaLaunchKernelEx(&config, kernel, given...) : code;
}

template <class kernel, class... arguments>
static cudaError_t launch_loose(kernel entry, size_t threads, cudaStream_t stream,
				arguments... given)
{
	return launch(entry, DIVIDE_UP(threads, LOOSE_THREADS), LOOSE_THREADS, 0, stream, given...);
}

#endif
