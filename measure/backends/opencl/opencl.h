/* The parts of the OpenCL back end. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "measure/backends/accelerator.h"

struct context {
	const struct device *device;
	struct heartbeat *heartbeat;
	cl_device_id id;
	cl_context cl;
	cl_command_queue queue;
	cl_program service; /* our own kernels, built when first needed */
	cl_kernel fill, evict;
	bool has_ballast; /* or has found that it needs none */
	size_t ballast_bytes;
	cl_mem ballast;
	struct digest asserted; /* the last assertions on typedefs that held */
};

struct memory {
	cl_mem whole; /* NULL for a view, and for wrapped bytes */
	cl_mem inner; /* what kernels get: it starts after the front guard */
};

/* describe.c */
int opencl_describe(const char *host_compiler, json_t *devices, struct error *err);
int opencl_find(const struct device *device, cl_device_id *out, struct error *err);

/* program.c */
int opencl_compile(struct context *context, const char *source, const char *options,
		   cl_program *out, struct error *err);
int opencl_build(struct context *context, const struct build *build, struct error *err);
int opencl_load(struct context *context, const char *path, const struct call *calls, size_t count,
		struct program **out, struct error *err);
void opencl_unload(struct program *program);
int opencl_run(struct context *context, struct program *program, const struct call *calls,
	       size_t count, double *seconds, struct error *err);
int opencl_start(struct context *context, struct program *program, const struct call *calls,
		 size_t count, struct error *err);

/* signature.c. The first leaves to @assertions the types that only the compiler can resolve. */
int opencl_check_signature(cl_kernel kernel, const struct call *call, struct text *assertions,
			   struct error *err);
int opencl_check_assertions(struct context *context, const struct build *build, const char *options,
			    const struct text *assertions, struct error *err);

/* status.c. Returns 0 for CL_SUCCESS, and otherwise @kind, with "@doing: CL_SOMETHING". */
int opencl_check(cl_int code, enum error_kind kind, const char *doing, struct error *err);

/* The text of service.cl. */
extern const char service_source[];
