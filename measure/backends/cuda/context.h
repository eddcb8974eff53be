/* An open CUDA device, and our own kernels on it. */
#pragma once

#include "measure/backends/cuda/api.h"
#include "measure/backends/cuda/sample.h"
#include "measure/device/backend.h"

enum utility {
	UTILITY_FILL,
	UTILITY_EVICT,
	UTILITY_GATE,
	UTILITY_STAMP,
	UTILITY_COUNT,
};

/* One that only builds never meets the driver. One stream runs everything else, in order. */
struct context {
	const struct device *device;
	int ordinal;
	cudaStream_t stream; /* NULL until the device is first needed */
	cudaGraphExec_t recording;

	cudaLibrary_t utility_program;
	cudaKernel_t utilities[UTILITY_COUNT];
	void *eviction_buffer;
	size_t eviction_bytes;

	struct sample *sample; /* on the host, and mapped for the device */
	cudaEvent_t start, stop;
	int usual_kilohertz;
};

struct memory {
	void *allocation; /* NULL for a view */
	char *inner;	  /* what kernels get: it starts after the front guard */
};

int cuda_open(const struct context_options *options, struct context **out, struct error *err);
void cuda_close(struct context *context);

/* Makes the device this thread's current one. Each operation starts with it. */
int cuda_enter(struct context *context, struct error *err);
int cuda_load_utilities(struct context *context, struct error *err);
cudaError_t cuda_launch_utility(const struct context *context, enum utility utility, size_t blocks,
				unsigned threads, void **arguments);
