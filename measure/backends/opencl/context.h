/* An open OpenCL device, and memory on it. One queue runs everything in order. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/digest.h"
#include "measure/device/backend.h"

struct context {
	const struct device *device;
	struct heartbeat *heartbeat;
	cl_device_id id;
	cl_context cl;
	cl_command_queue queue;
	cl_program utility_program; /* our own kernels, built when first needed */
	cl_kernel fill, evict;
	size_t eviction_bytes; /* 0 if the device needs no flush */
	cl_mem eviction_buffer;
	struct digest asserted; /* the last assertions on typedefs that held */
};

struct memory {
	cl_mem whole; /* NULL for a view, and for wrapped bytes */
	cl_mem inner; /* what kernels get: it starts after the front guard */
};

/* Returns 0 for CL_SUCCESS, and otherwise @kind, with "@doing: CL_SOMETHING". */
int opencl_check(cl_int code, enum error_kind kind, const char *doing, struct error *err);
/* Compiles OpenCL C with the device's driver. */
int opencl_compile(struct context *context, const char *source, const char *options,
		   cl_program *out, struct error *err);

static inline void opencl_release_program(cl_program *program)
{
	if (*program)
		clReleaseProgram(*program);
}
