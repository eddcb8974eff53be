/* The device that a model runs on, and the cache of what has been compiled for it. */
#pragma once

#include "graph/exec/cache.h"
#include "measure/device/backend.h"

struct runtime {
	const struct backend *backend;
	struct device *device;
	const char *compiler;
	size_t threads;

	struct kernel_cache cache; /* closed until it is needed */
	size_t compiled_count;
};

/* Start from a zeroed one. */
int runtime_find(struct runtime *runtime, const char *device, size_t threads, struct error *err);
void runtime_free(struct runtime *runtime);
/* Makes sure of the cache, too. */
int runtime_open(struct runtime *runtime, struct context **out, struct error *err);

/* Of a buffer within another, in bytes. */
static inline size_t runtime_alignment(const struct runtime *runtime)
{
	return runtime->backend->is_host ? 64 : GUARD_BYTES;
}
