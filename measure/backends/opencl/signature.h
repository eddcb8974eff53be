/* Checks a kernel's parameters against the task's arguments. A driver compares only sizes. */
#pragma once

#include "measure/backends/opencl/context.h"

/* Leaves to @assertions the types that only the compiler can resolve. */
int opencl_check_signature(cl_kernel kernel, const struct call *call, struct text *assertions,
			   struct error *err);
int opencl_check_assertions(struct context *context, const struct build *build, const char *options,
			    const struct text *assertions, struct error *err);
