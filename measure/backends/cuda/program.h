/* A built file, loaded and checked against the device's limits, and the calls of its kernels. */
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

/* Kernels start one by one, or recorded in a graph. */
int cuda_start(struct context *context, struct program *program, const struct call *calls,
	       size_t count, struct error *err);
int cuda_finish(struct context *context, struct error *err);
bool cuda_has_crashed(struct context *context);
int cuda_begin_recording(struct context *context, struct error *err);
int cuda_end_recording(struct context *context, struct error *err);
int cuda_replay(struct context *context, struct error *err);
