/*
 * Copies of the user's headers and libraries that a task's options name by absolute paths. They go
 * with a job, for a worker that cannot read the originals, and count in no hash.
 */
#pragma once

#include "task/task.h"

/* A new definition with "copies", from each path to its content in base64. Only for programs. */
int task_with_outside_files(const struct task *task, json_t **out, struct error *err);
