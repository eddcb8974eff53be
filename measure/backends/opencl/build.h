/* Builds a binary for another worker to load, and checks its kernels' parameters. */
#pragma once

#include "measure/backends/opencl/context.h"

int opencl_build(struct context *context, const struct build *build, struct error *err);
