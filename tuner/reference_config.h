/*
 * In a task with no reference, one config's output is taken to be right: the default's, or else
 * that of the first in the order of the task's lists that works. It never depends on the search.
 */
#pragma once

#include "base/cancel.h"
#include "base/clock.h"
#include "tuner/history.h"

/* An iterator over the configs to try for that. Set the first two fields, and zero the others. */
struct reference_configs {
	const struct workload *workload;
	const struct cancel_token *cancel;
	bool is_past_default;
	size_t listed_count;
	struct config last_listed;
};

/* 1 with the next config to try, or 0 if there are no more, or the task needs none. */
int reference_configs_next(struct reference_configs *configs, struct config *out,
			   struct error *err);
/* ERR_INPUT if nearly all configs agree on another output than the one taken to be right. */
int reference_config_check(const struct history *history, struct error *err);
