/* Makes a task of a definition: a task file in our own format, with the files that it names. */
#pragma once

#include "task/task.h"

/* Keeps a reference to @definition, which must not change afterwards. */
int task_from_definition(json_t *definition, struct task **out, struct error *err);
