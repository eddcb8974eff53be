/* Finds the devices. CUDA_VISIBLE_DEVICES may change their order, so only ids name them. */
#pragma once

#include "measure/device/backend.h"

int cuda_describe(const char *host_compiler, json_t *devices, struct error *err);
int cuda_find(const struct device *device, int *ordinal, struct error *err);
