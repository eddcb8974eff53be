/* Makes a task from a file or from JSON, in our own format or in T1. */
#pragma once

#include "task/task.h"

/* Opens no file. Keeps a reference to @definition, which must not change afterwards. */
int task_parse(json_t *definition, struct task **out, struct error *err);
/* Reads a task file and the files that it names. */
int task_load(const char *path, struct task **out, struct error *err);
