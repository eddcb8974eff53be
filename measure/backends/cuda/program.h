/* A built file, loaded on the device, with its kernels checked against the device's limits. */
#pragma once

#include "measure/backends/cuda/context.h"

struct program {
	cudaLibrary_t library;
	json_t *names; /* as the task has them, to those in the binary */
	struct loaded_call {
		cudaKernel_t kernel;
		size_t max_threads, dynamic_shared_bytes;
		bool has_started;
	} calls[TASK_MAX_CALLS];
};

int cuda_load(struct context *context, const char *path, const struct call *calls, size_t count,
	      struct program **out, struct error *err);
void cuda_unload(struct program *program);
