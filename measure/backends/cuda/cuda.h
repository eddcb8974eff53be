/* The parts of the CUDA back end. */
#pragma once

#include "measure/backends/accelerator.h"
#include "measure/backends/cuda/api.h"
#include "measure/backends/cuda/sample.h"

enum service {
	SERVICE_FILL,
	SERVICE_EVICT,
	SERVICE_GATE,
	SERVICE_STAMP,
	SERVICE_COUNT,
};

/* One that only builds never meets the driver. One stream runs everything else, in order. */
struct context {
	const struct device *device;
	int ordinal;
	cudaStream_t stream; /* NULL until the device is first needed */
	cudaGraphExec_t recording;

	cudaLibrary_t service;
	cudaKernel_t services[SERVICE_COUNT];
	void *ballast;
	size_t ballast_bytes;

	struct sample *sample; /* on the host, and mapped for the device */
	cudaEvent_t start, stop;
	int usual_kilohertz;
};

struct memory {
	void *allocation; /* NULL for a view */
	char *inner;	  /* what kernels get: it starts after the front guard */
};

struct program {
	cudaLibrary_t library;
	json_t *names; /* as the task has them, to those in the binary */
	struct loaded_call {
		cudaKernel_t kernel;
		size_t max_threads, dynamic_shared_bytes;
		bool has_started;
	} calls[TASK_MAX_CALLS];
};

/* cuda.c */
/* Makes the device this thread's current one. Each operation starts with it. */
int cuda_enter(struct context *context, struct error *err);
int cuda_load_services(struct context *context, struct error *err);
cudaError_t cuda_launch_service(const struct context *context, enum service service, size_t blocks,
				unsigned threads, void **arguments);

/* describe.c */
int cuda_describe(const char *host_compiler, json_t *devices, struct error *err);
int cuda_find(const struct device *device, int *ordinal, struct error *err);

/* compile.c. A built file is a line of JSON with the names, and then the cubin. */
int cuda_compile_services(const struct device *device, struct text *cubin, struct error *err);
int cuda_build(struct context *context, const struct build *build, struct error *err);

/* signature.c: assertions that the entries take what the calls give them. */
void text_add_signature_checks(struct text *source, const struct build *build);

/* program.c */
int cuda_load(struct context *context, const char *path, const struct call *calls, size_t count,
	      struct program **out, struct error *err);
void cuda_unload(struct program *program);

/* launch.c */
int cuda_start(struct context *context, struct program *program, const struct call *calls,
	       size_t count, struct error *err);
int cuda_finish(struct context *context, struct error *err);
bool cuda_has_crashed(struct context *context);
int cuda_begin_recording(struct context *context, struct error *err);
int cuda_end_recording(struct context *context, struct error *err);
int cuda_replay(struct context *context, struct error *err);

/* timing.c */
int cuda_flush(struct context *context, const struct call *calls, size_t count, struct error *err);
int cuda_run(struct context *context, struct program *program, const struct call *calls,
	     size_t count, double *seconds, struct error *err);
bool cuda_was_held_back(const struct sample *sample, int usual_kilohertz);

/* The texts of sample.h, service.cu and signature.cuh. */
extern const char cuda_sample_source[], cuda_service_source[], cuda_signature_source[];
