/* How a query or a job names its task, its shape and its machine. */
#pragma once

#include "base/json.h"

/* Of each pair, at most one is set. */
struct workload_words {
	const char *task_name;
	json_t *task_definition;
	const char *shape_pairs;
	json_t *shape_object;
	const char *target_text;
	json_t *target_object;
	const char *device;
};

/* Sorts the JSON forms of "task", "shape" and "target" into @words. Each may be NULL. */
int workload_words_from_json(struct workload_words *words, json_t *task, json_t *shape,
			     json_t *target, struct error *err);
