/* An open OpenCL device, and memory on it. One queue runs everything in order. */
#pragma once

#include "base/digest.h"
#include "measure/backends/opencl/status.h"
#include "measure/device/backend.h"

struct context {
	const struct device *device;
	struct heartbeat *heartbeat;
	cl_device_id id;
	cl_context cl;
	cl_command_queue queue;
	cl_program utility_program; /* our own kernels, built when first needed */
	cl_kernel fill, evict;
	bool has_eviction_buffer; /* or has found that it needs none */
	size_t eviction_bytes;
	cl_mem eviction_buffer;
	struct digest asserted; /* the last assertions on typedefs that held */
};

struct memory {
	cl_mem whole; /* NULL for a view, and for wrapped bytes */
	cl_mem inner; /* what kernels get: it starts after the front guard */
};
