/* Compiles OpenCL C with the device's driver. */
#pragma once

#include "measure/backends/opencl/context.h"

int opencl_compile(struct context *context, const char *source, const char *options,
		   cl_program *out, struct error *err);

static inline void opencl_release_program(cl_program *program)
{
	if (*program)
		clReleaseProgram(*program);
}
