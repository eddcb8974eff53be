/*
 * A stand-in for NVIDIA's runtime, which runs no kernel and so shows only how faults are handled.
 * A launch fails as the names of the variables in its cubin say, and CUDA_STAND_IN_ERROR is what
 * counting the devices returns.
 */
#include <cuda_runtime_api.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct CUlib_st {
	cudaError_t launch_error, sticky_error;
	int hangs;
};

static cudaError_t sticky_error;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

cudaError_t cudaGetDeviceCount(int *count)
{
	const char *error = getenv("CUDA_STAND_IN_ERROR");

	*count = 2;
	return error ? (cudaError_t)strtol(error, NULL, 10) : cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
	*version = 11040;
	return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *card, int ordinal)
{
	*card = (struct cudaDeviceProp){ .name = "Stand-in",
					 .major = 9,
					 .pciBusID = 1 + ordinal,
					 .multiProcessorCount = 132,
					 .maxThreadsPerBlock = 1024,
					 .maxThreadsDim = { 1024, 1024, 64 },
					 .sharedMemPerBlockOptin = 232448,
					 .totalGlobalMem = 1 << 30,
					 .l2CacheSize = 1 << 10 };
	return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t code)
{
	static char name[32];

	snprintf(name, sizeof(name), "error %d", code);
	return name;
}

const char *cudaGetErrorString(cudaError_t code)
{
	return cudaGetErrorName(code);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
	*stream = cudaStreamPerThread;
	return flags == cudaStreamNonBlocking ? sticky_error : cudaErrorInvalidValue;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
	*memory = calloc(bytes, 1);
	return *memory ? sticky_error : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void *memory)
{
	free(memory);
	return sticky_error;
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
	return flags == cudaHostAllocMapped ? cudaMalloc(memory, bytes) : cudaErrorInvalidValue;
}

cudaError_t cudaFreeHost(void *memory)
{
	return cudaFree(memory);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
			    cudaStream_t stream)
{
	(void)kind, (void)stream;
	memcpy(to, from, bytes);
	return sticky_error;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream)
{
	(void)stream;
	memset(to, byte, bytes);
	return sticky_error;
}

static int has_name(const Elf64_Ehdr *cubin, const char *name)
{
	return memmem(cubin, cubin->e_shoff, name, strlen(name)) != NULL;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *cubin,
				enum cudaJitOption *jit_options, void **jit_values,
				unsigned jit_count, enum cudaLibraryOption *options, void **values,
				unsigned count)
{
	(void)jit_options, (void)jit_values, (void)jit_count, (void)options, (void)values,
		(void)count;
	*library = malloc(sizeof(**library));
	if (!*library || memcmp(cubin, ELFMAG, SELFMAG) != 0)
		return cudaErrorInvalidKernelImage;
	**library = (struct CUlib_st){
		.launch_error = has_name(cubin, "needs_too_much") ? cudaErrorLaunchOutOfResources
								  : cudaSuccess,
		.sticky_error = has_name(cubin, "breaks_memory")      ? cudaErrorIllegalAddress
				: has_name(cubin, "meets_bad_memory") ? cudaErrorECCUncorrectable
								      : cudaSuccess,
		.hangs = has_name(cubin, "hangs"),
	};
	return sticky_error;
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library)
{
	return cudaFree(library);
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name)
{
	*kernel = (cudaKernel_t)library;
	return *name ? sticky_error : cudaErrorSymbolNotFound;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
	(void)kernel;
	*attributes = (struct cudaFuncAttributes){ .maxThreadsPerBlock = 1024 };
	return sticky_error;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
			     size_t shared_bytes, cudaStream_t stream)
{
	const struct CUlib_st *library = kernel;

	(void)grid, (void)block, (void)arguments, (void)shared_bytes, (void)stream;
	if (sticky_error != cudaSuccess)
		return sticky_error;
	if (library->hangs)
		pause();
	sticky_error = library->sticky_error;
	return library->launch_error;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop)
{
	(void)start, (void)stop;
	*milliseconds = 1;
	return sticky_error;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The test has the linker give this the names of all other functions. */
cudaError_t do_nothing(void);
cudaError_t do_nothing(void)
{
	return sticky_error;
}
