/* The directories that workers build and run in. */
#pragma once

#include "daemon/engine/engine.h"

#define SCRATCH_OF_THREAD "thread-"

/* Makes an empty directory. @name is a job's number, or SCRATCH_OF_THREAD and a thread's. */
int scratch_make(const struct engine *engine, const char *name, char **out, struct error *err);
