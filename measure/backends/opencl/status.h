/* OpenCL's error codes as our errors. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"

/* Returns 0 for CL_SUCCESS, and otherwise @kind, with "@doing: CL_SOMETHING". */
int opencl_check(cl_int code, enum error_kind kind, const char *doing, struct error *err);
