/* Runs a function in a forked child, so that whatever a kernel does to its process ends with it. */
#pragma once

#include "base/error.h"

struct isolation {
	bool finished; /* or else the child died, or exited on its own */
	int wait_status;
};

/* The worker is a subreaper, so whatever a job's code left running is the worker's own child. */
bool has_living_children(void);

/* If @function finishes, returns what it did, and copies its @result back. Otherwise returns 0. */
int isolate(int (*function)(void *context, void *result, struct error *err), void *context,
	    void *result, size_t result_size, struct isolation *out, struct error *err);
