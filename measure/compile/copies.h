/* Stands the copies that came with a task in for outside files that this worker cannot read. */
#pragma once

#include "task/task.h"

/* *@dir is a new string: where the copies lie, each at its own path. NULL if none is needed. */
int copies_unpack(const struct task *task, char **dir, struct error *err);
/* Points the options at the copies. Directories that are closed and have none are taken as empty.
 */
int options_use_copies(json_t *options, const struct task *task, struct error *err);
