/* External tasks that nobody wrote: they are made from the configs of records. Private to store/.
 */
#pragma once

#include "core/task.h"

/* For a name that a task with source already has. */
#define RECORDED_SUFFIX "-recorded"

/* A bundle with no parameters yet, or NULL if memory ran out. It shares @shape and @sizes. */
json_t *recorded_task_new(const char *name, json_t *shape, json_t *sizes);
/* Appends @config's values to their lists. */
int recorded_task_add_config(json_t *bundle, json_t *config, struct error *err);
/* Sorts the lists and drops the repeats. */
int recorded_task_tidy(json_t *bundle, struct error *err);
