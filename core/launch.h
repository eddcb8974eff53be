/* A task's launches, worked out for one config. */
#pragma once

#include "core/task.h"

struct launch {
	const char *entry; /* NULL if this config skips the launch */
	size_t dims;	   /* 0 on the CPU */
	size_t global[3];
	size_t local[3]; /* zeros leave the choice to the driver */
};

int launch_evaluate(const struct task_launch *step, const struct value *slots, struct launch *out,
		    struct error *err);

/* ERR_NO_ANSWER, with the reason, if a config is known not to fit the target before compiling. */
int launch_check_limits(const struct task *task, const struct target *target,
			const struct value *slots, struct error *err);
