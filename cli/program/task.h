/* The external task that `tune -- COMMAND` describes, in a file or in its options. */
#pragma once

#include "cli/command.h"

/* A new bundle that makes a valid task. The caller gives it its version. */
int program_task_make(const struct invocation *invocation, json_t **out, struct error *err);
/*
 * An object with the list of values of each parameter and dimension, on a plain CPU. @dims may be
 * NULL.
 */
int program_task_values(json_t *bundle, json_t *dims, json_t **out, struct error *err);
