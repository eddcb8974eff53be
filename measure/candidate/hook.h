/*
 * Calls a hook: a task's own init or verify, which is plain C on the host whatever the back end.
 * Each call is made in a child process, so it can neither harm the race nor remember anything.
 */
#pragma once

#include "measure/backends/cpu/layout.h"
#include "measure/candidate/plan.h"
#include "measure/device/buffer.h"

/* As for a reference, which a hook may well be as slow as. */
#define LONGEST_HOOK_SECONDS 600

/* Start from a zeroed one. */
struct hook_arguments {
	void *addresses[TASK_MAX_ARGS];	      /* by the task's arguments */
	struct mapping copies[TASK_MAX_ARGS]; /* of the buffers that need one */
};

/* Gives the argument zeroed memory. If @is_shared, the caller sees what a hook writes to it. */
int hook_argument_make(struct hook_arguments *arguments, const struct plan *plan, size_t index,
		       bool is_shared, struct error *err);
void hook_arguments_free(struct hook_arguments *arguments);

struct hook {
	const char *path; /* of its build */
	const struct plan *plan;
	struct hook_arguments *arguments; /* scalars come from the plan */
	struct heartbeat *heartbeat;
	double timeout;
};

struct hook_result {
	int value;	   /* that verify returned */
	bool has_returned; /* or else it died */
	bool timed_out;
	double seconds;
	char account[512]; /* "returned 1", or how it died, and then what it printed */
};

/* An error is the host's. Afterwards, the first write to each page of this process is slow. */
int hook_call(const struct hook *hook, struct hook_result *out, struct error *err);
