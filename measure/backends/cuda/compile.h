/* NVRTC makes a cubin for the exact device, so the driver compiles nothing. No GPU is needed. */
#pragma once

#include "measure/device/backend.h"

/* The built file is a line of JSON with the symbols' names, and then the cubin. */
int cuda_compile(const struct device *device, const struct build *build, struct error *err);
int cuda_compile_utilities(const struct device *device, struct text *cubin, struct error *err);
