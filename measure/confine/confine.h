/* A worker gives up its rights before it meets any code of a job's. See docs/security.md. */
#pragma once

#include <sys/types.h>

#include "base/json.h"

struct confinement {
	const char *compiler;
	const char *readable, *writable; /* paths with colons between */
	json_t *hidden;			 /* paths that stay closed even inside an open directory */
	size_t memory_bytes;
	bool uses_driver;
	bool uses_cuda; /* NVIDIA's driver, whether through CUDA or OpenCL */
};

/*
 * For good, and for all that this process starts. It must have one thread, and its scratch
 * directory as its working one. What the kernel cannot enforce is left out.
 */
int confine(const struct confinement *confinement, struct error *err);

/*
 * The last step, for the very process that runs the job's code, since a filter knows processes only
 * by number. After it, raise() works, and kill() works on @sole_target alone.
 */
int confine_signals(pid_t sole_target, struct error *err);

/* The parts of confine(). */
int confine_files(const struct confinement *confinement, struct error *err);
int confine_calls(const struct confinement *confinement, struct error *err);
