/* NVIDIA's runtime and compiler. They are loaded when first needed, so a host may lack them. */
#pragma once

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include "base/error.h"

#define RUNTIME_FUNCTIONS(EACH)                \
	EACH(cudaDeviceGetAttribute)           \
	EACH(cudaDriverGetVersion)             \
	EACH(cudaEventCreate)                  \
	EACH(cudaEventDestroy)                 \
	EACH(cudaEventElapsedTime)             \
	EACH(cudaEventRecord)                  \
	EACH(cudaFree)                         \
	EACH(cudaFreeHost)                     \
	EACH(cudaFuncGetAttributes)            \
	EACH(cudaGetDeviceCount)               \
	EACH(cudaGetDeviceProperties)          \
	EACH(cudaGetDriverEntryPointByVersion) \
	EACH(cudaGetErrorName)                 \
	EACH(cudaGetErrorString)               \
	EACH(cudaGraphDestroy)                 \
	EACH(cudaGraphExecDestroy)             \
	EACH(cudaGraphInstantiate)             \
	EACH(cudaGraphLaunch)                  \
	EACH(cudaHostAlloc)                    \
	EACH(cudaKernelSetAttributeForDevice)  \
	EACH(cudaLaunchKernel)                 \
	EACH(cudaLibraryGetGlobal)             \
	EACH(cudaLibraryGetKernel)             \
	EACH(cudaLibraryLoadData)              \
	EACH(cudaLibraryUnload)                \
	EACH(cudaMalloc)                       \
	EACH(cudaMemcpyAsync)                  \
	EACH(cudaMemsetAsync)                  \
	EACH(cudaSetDevice)                    \
	EACH(cudaStreamBeginCapture)           \
	EACH(cudaStreamCreateWithFlags)        \
	EACH(cudaStreamDestroy)                \
	EACH(cudaStreamEndCapture)             \
	EACH(cudaStreamSynchronize)

#define COMPILER_FUNCTIONS(EACH)        \
	EACH(nvrtcAddNameExpression)    \
	EACH(nvrtcCompileProgram)       \
	EACH(nvrtcCreateProgram)        \
	EACH(nvrtcDestroyProgram)       \
	EACH(nvrtcGetCUBIN)             \
	EACH(nvrtcGetCUBINSize)         \
	EACH(nvrtcGetErrorString)       \
	EACH(nvrtcGetLoweredName)       \
	EACH(nvrtcGetNumSupportedArchs) \
	EACH(nvrtcGetProgramLog)        \
	EACH(nvrtcGetProgramLogSize)    \
	EACH(nvrtcGetSupportedArchs)    \
	EACH(nvrtcVersion)

/* Use it after expansion, since the headers rename some functions by version. */
#define SPELT(function) #function
#define POINTER_TO(function) __typeof__(function) *(function);

extern struct cuda_api {
	RUNTIME_FUNCTIONS(POINTER_TO)
	COMPILER_FUNCTIONS(POINTER_TO)
} api;

/* $AUTOTUNE_CUDA_DIR, or else the first that exists of the build's, nvcc's and the usual one. */
const char *cuda_toolkit(void);
/* Call these from one thread. ERR_NOT_FOUND says what is missing. */
int cuda_load_runtime(struct error *err);
int cuda_load_compiler(struct error *err);

/* Returns 0 for cudaSuccess, and otherwise @kind, or ERR_FAILED where no kernel is to blame. */
int cuda_check(cudaError_t code, enum error_kind kind, const char *doing, struct error *err);
