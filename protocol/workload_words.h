/* How a query or a job names its task, its shape and its machine. */
#pragma once

#include "base/json.h"

/* Of each pair, at most one is set. */
struct workload_words {
	const char *task_name;
	json_t *task_bundle;
	const char *shape_pairs;
	json_t *shape_object;
	const char *target_text;
	json_t *target_object;
	const char *device;
};

/* Sets *@string or *@object to the value of @field, or neither if @json is NULL. */
int string_or_object_from_json(const char *field, json_t *json, const char **string,
			       json_t **object, struct error *err);
/* Sorts the JSON forms of "task", "shape" and "target" into @words. Each may be NULL. */
int workload_words_from_json(struct workload_words *words, json_t *task, json_t *shape,
			     json_t *target, struct error *err);
