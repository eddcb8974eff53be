/* A task without its sources and data: enough to ask for its answers and print them as macros. */
#pragma once

#include "task/task.h"

/* Its hashes are those of the whole task. */
int task_to_outline(const struct task *task, json_t **out, struct error *err);
