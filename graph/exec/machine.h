/* The device that a model runs on, and the cache of what has been compiled for it. */
#pragma once

#include "graph/exec/cache.h"
#include "measure/device/backend.h"
#include "protocol/channel.h"

struct machine {
	const struct backend *backend;
	struct device *device;
	const char *compiler;
	size_t threads;
	struct pulse pulse; /* which nobody watches */

	struct kernel_cache cache; /* closed until it is needed */
	size_t compiled_count;
};

/* Start from a zeroed one. */
int machine_find(struct machine *machine, const char *device, size_t threads, struct error *err);
void machine_free(struct machine *machine);
/* Makes sure of the cache, too. */
int machine_open(struct machine *machine, struct context **out, struct error *err);

/* Of a buffer within another, in bytes. */
static inline size_t machine_alignment(const struct machine *machine)
{
	return machine->backend->is_host ? 64 : GUARD_BYTES;
}
