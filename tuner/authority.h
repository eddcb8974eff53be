/*
 * In a task with no reference, the config whose output is taken to be right: the default, or else
 * the first in the order of the task's lists that works. It never depends on the search's luck.
 */
#pragma once

#include "base/clock.h"
#include "task/workload.h"

/* Set the first two fields, and zero the others. */
struct authorities {
	const struct workload *workload;
	const struct cancel_token *cancel;
	bool is_past_default;
	size_t listed_count;
	struct config last_listed;
};

/* 1 with the next config to try, or 0 if there are no more, or the task needs none. */
int authorities_next(struct authorities *authorities, struct config *out, struct error *err);
