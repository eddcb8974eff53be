/* The external task that `tune -- COMMAND` describes, in a file or in its options. */
#pragma once

#include "client/command.h"

/* A new bundle that makes a valid task. The caller gives it its version. */
int program_task_make(const struct invocation *invocation, json_t **out, struct error *err);
