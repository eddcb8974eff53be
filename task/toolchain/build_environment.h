/*
 * The variables that decide how a kernel is built and how it runs, as a JSON object of strings. A
 * job or a query brings its caller's, and for the rest the engine's own apply.
 */
#pragma once

#include "task/task.h"

/* Lists the paths in a task's options, for the confinement of a job whose owner is trusted. */
#define TASK_PATHS_VARIABLE "AUTOTUNE_TASK_PATHS"

/* This process's variables, with absolute search paths, under @overrides, which may be NULL. */
int build_environment_read(json_t *overrides, json_t **out, struct error *err);
/* ERR_INPUT unless a request may set these. It may also set CC, CXX and FC. */
int build_environment_check(json_t *environment, struct error *err);
/* Sets them in this process. */
int build_environment_apply(json_t *environment, struct error *err);

/* Adds @driver, and those of the variables that bear on how the task's kernel runs. */
int text_add_runtime(struct text *text, const char *driver, const struct task *task,
		     json_t *overrides, struct error *err);

/* True if an option names a library other than libm. */
bool task_links_libraries(const struct task *task);
