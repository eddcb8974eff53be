/* The OpenCL back end. */
#pragma once

#include "measure/device/backend.h"

extern const struct backend opencl_backend;
