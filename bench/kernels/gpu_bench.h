/* What the CUDA races share. It times by events, and has no code in common with the back end. */
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "base/error.h"
#include "bench/common/race.h"

/* Everything runs on this stream, and this cuBLAS handle is tied to it. */
extern cudaStream_t stream;
extern cublasHandle_t cublas;

/* Ends the program unless @call, to any of NVIDIA's libraries, returns 0. */
#define MUST(call) gpu_must((int)(call), #call)
_Noreturn void gpu_give_up(int status, const char *call);

static inline void gpu_must(int status, const char *call)
{
	if (status != 0)
		gpu_give_up(status, call);
}

void gpu_open(void);
/* A copy of @from, or with NULL, bytes that are NaN in every type. */
void *gpu_array(const void *from, size_t bytes);
void gpu_read(void *to, const void *from, size_t bytes);
/* Ends the program if the library lacks it. */
void gpu_find_function(const char *library, const char *name, void *function_pointer);

/* Prints meeting_hold()'s lines three times, under "warm", "cold" and "dirty". */
void gpu_hold(struct race *race);
