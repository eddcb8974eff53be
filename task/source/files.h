/* Reads the files that a task names into its bundle. Only clients do this, never the daemon. */
#pragma once

#include "base/json.h"

/* These put @name, relative to the task file, in "files" or "data", unless it is there already. */
int bundle_source(json_t *bundle, const char *task_path, const char *name, struct error *err);
int bundle_data(json_t *bundle, const char *task_path, const char *name, struct error *err);
/* Reads all that a task file in our own format names. */
int bundle_files(json_t *bundle, const char *task_path, struct error *err);
