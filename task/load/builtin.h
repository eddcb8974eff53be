/* Loads the built-in tasks. */
#pragma once

#include "task/task.h"

/* ERR_NOT_FOUND if there is no such task. */
int builtin_load(const char *name, const char *backend, struct task **out, struct error *err);
/* Loads every one into a new array. The caller frees it and the tasks, even after an error. */
int builtin_load_all(struct task ***tasks, size_t *count, struct error *err);
