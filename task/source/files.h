/* Reads the files that a task names into its definition. Only clients do this, never the daemon. */
#pragma once

#include "base/json.h"

/* These put @name, relative to the task file, in "files" or "data", unless it is there already. */
int inline_source(json_t *definition, const char *task_path, const char *name, struct error *err);
int inline_data(json_t *definition, const char *task_path, const char *name, struct error *err);
/* Reads all that a task file in our own format names. */
int inline_files(json_t *definition, const char *task_path, struct error *err);
