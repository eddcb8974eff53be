/* Makes a task of a bundle: a task file in our own format, with the files that it names. */
#pragma once

#include "task/task.h"

/* Keeps a reference to @bundle, which must not change afterwards. */
int task_from_bundle(json_t *bundle, struct task **out, struct error *err);
