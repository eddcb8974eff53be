/* The CPU back end: kernels are shared objects, called in this process. */
#pragma once

#include "measure/device/backend.h"

extern const struct backend cpu_backend;
