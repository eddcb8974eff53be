/* Runs a function in a forked child, so that whatever a kernel does to its process ends with it. */
#pragma once

#include "core/error.h"

struct isolation {
	bool finished; /* or else the child died, or exited on its own */
	int wait_status;
	bool left_processes; /* which only the end of this worker's process group will stop */
};

/* If @function finishes, returns what it did, and copies its @result back. Otherwise returns 0. */
int isolate(int (*function)(void *context, void *result, struct error *err), void *context,
	    void *result, size_t result_size, struct isolation *out, struct error *err);
