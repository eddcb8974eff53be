/* Finds the devices. Their order may change from one process to the next, so only ids name them. */
#pragma once

#include "measure/backends/opencl/context.h"

int opencl_describe(const char *host_compiler, json_t *devices, struct error *err);
int opencl_find(const struct device *device, cl_device_id *out, struct error *err);
