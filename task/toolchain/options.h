/*
 * The words that a task adds to its compiler's and linker's command lines. What is timed and what
 * `get` prints both come from here. Each function gives a new list, and is only for programs.
 */
#pragma once

#include "task/task.h"

/* What CPU kernels are compiled with before their own options. Ends with NULL. */
extern const char *const standard_host_options[];

/*
 * "options" with each {P} replaced from @config, after the flags that "pkg_config" gives the
 * compiler. Empty ones are dropped. With a NULL @config, so are all that name a parameter.
 */
json_t *task_compile_options(const struct task *task, const json_t *config);
/* What "libraries" and "pkg_config" give the linker. */
json_t *task_link_options(const struct task *task);
/* The first list and then the second. */
json_t *task_options(const struct task *task, const json_t *config);

/* The words that only some configs have, for each value that the task lists of one parameter. */
json_t *task_varying_options(const struct task *task);

/* Adds the absolute paths that its options name for headers and libraries, with colons between. */
void text_add_task_paths(struct text *text, const struct task *task);

/* The position of the parameter whose {NAME} starts at @at, or -1. */
int task_param_at(const struct task *task, const char *at);
/* False if none can match @pattern under any config. */
bool task_may_have_option(const struct task *task, const char *pattern);
