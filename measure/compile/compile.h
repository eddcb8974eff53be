/* Compiles one of a task's files under a config, with all that the task says goes with it. */
#pragma once

#include "measure/device/backend.h"

struct compilation {
	const struct workload *workload;
	const struct config *config;
	/* The task's source, reference, init or verify. */
	const struct task_source *source;
	bool has_params; /* as macros and in the options; a file that is the kernel's always has */
	const struct call *calls;
	size_t call_count;
	bool returns_int; /* which the caller stores through one more pointer, after its operands */
	const char *path; /* where the result goes */
};

/* Makes a library that the CPU back end can load, in any worker, whatever its device. */
int compile_for_host(const struct compilation *compilation, struct error *err);
/* Makes what @backend can load. */
int compile_for(const struct backend *backend, struct context *context,
		const struct compilation *compilation, struct error *err);
