/* How a conv2d for OpenCL is launched: its source's macros, compiled into a shared object. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAX_LAUNCHES 3

struct conv_launch {
	const char *kernel; /* NULL after the last */
	size_t global[3], local[3];
};

struct conv_launches {
	int64_t packed_size, workspace_size;
	struct conv_launch packing, timed[MAX_LAUNCHES];
};

#ifdef LAUNCHES
const struct conv_launches conv_launches = { PACKED_SIZE, WORKSPACE_SIZE, PACKING, { LAUNCHES } };
#endif
