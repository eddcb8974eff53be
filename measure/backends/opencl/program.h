/* A built binary, loaded on the device, and the calls of its kernels. */
#pragma once

#include "measure/backends/opencl/context.h"

/* ERR_CANDIDATE unless the entry exists, and takes as many arguments as @call gives. */
int opencl_make_kernel(cl_program program, const struct call *call, cl_kernel *out,
		       struct error *err);

int opencl_load(struct context *context, const char *path, const struct call *calls, size_t count,
		struct program **out, struct error *err);
void opencl_unload(struct program *program);
int opencl_run(struct context *context, struct program *program, const struct call *calls,
	       size_t count, double *seconds, struct error *err);
int opencl_start(struct context *context, struct program *program, const struct call *calls,
		 size_t count, struct error *err);
