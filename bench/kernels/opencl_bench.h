/* What the OpenCL races share: the first device, and what it holds until the process ends. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"

struct bench {
	cl_device_id device;
	cl_context context;
	cl_command_queue queue;
	cl_program program;
};

/* Also builds the source at @path. */
int bench_open(struct bench *bench, const char *path, struct error *err);

/* These end the process if the device fails, since a race has then no result. */
void must_succeed(int status, const char *what);
/* Room for @count floats, and at least one: a copy of @values, unless that is NULL. */
cl_mem bench_buffer(const struct bench *bench, const float *values, int64_t count);
cl_kernel bench_kernel(const struct bench *bench, const char *name, const cl_mem *arguments,
		       cl_uint count);
void bench_launch(const struct bench *bench, cl_kernel kernel, const size_t global[3],
		  const size_t local[3]);
void bench_finish(const struct bench *bench);
/* Calls @run with @output full of NaN, and reads back what it left there. */
void bench_try(const struct bench *bench, void (*run)(void *context), void *context, cl_mem output,
	       float *values, int64_t count);
