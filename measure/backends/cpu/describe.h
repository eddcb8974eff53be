/* Describes the host's CPU as a device. */
#pragma once

#include "measure/device/backend.h"

int cpu_describe(const char *host_compiler, json_t *devices, struct error *err);
