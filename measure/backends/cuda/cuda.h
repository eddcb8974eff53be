/* The CUDA back end. */
#pragma once

#include "measure/device/backend.h"

extern const struct backend cuda_backend;
