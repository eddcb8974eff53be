/* A task without its sources and data: enough to ask for its answers and print them as macros. */
#pragma once

#include "task/task.h"

/* A new definition, whose hashes are those of the whole task. */
json_t *task_redact(const struct task *task);
