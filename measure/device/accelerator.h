/* What the back ends that go through a driver share, whatever its API. */
#pragma once

#include "measure/device/backend.h"

/* What a driver tells of a device. Zero and NULL stand for what it does not. */
struct accelerator {
	const char *backend;
	const char *name;
	const char *vendor;
	const char *platform; /* one device may be reachable through several */
	const char *address;  /* that tells two of a kind apart, such as the PCI address */
	const char *compiler, *driver;
	const char *architecture; /* as TVM's -arch has it, such as "sm_90" */
	bool is_gpu, uses_host_cores, has_no_cache;
	uint64_t compute_units, vector_bytes;
	uint64_t max_threads, max_block_sizes[3], max_shared_bytes;
	uint64_t memory_bytes, max_buffer_bytes, cache_bytes;
};

/* Appends the device to those that its back end has described so far. */
void accelerator_describe(const struct accelerator *accelerator, json_t *devices);
/* Returns the position of @device among the @devices that there are now, or an error. */
int accelerator_find(const json_t *devices, const struct device *device, struct error *err);
/* How much to read on a described device so that no level of its caches keeps anything else. */
size_t accelerator_flush_bytes(const struct device *device);

/* ERR_CANDIDATE if a built kernel, which may need more than its task says, exceeds a limit. */
int accelerator_check_launch(const struct device *device, const struct launch *launch,
			     size_t kernel_max_threads, size_t kernel_shared_bytes,
			     struct error *err);

/* The text of fill_element.h, for a device's compiler. */
extern const char fill_element_source[];
