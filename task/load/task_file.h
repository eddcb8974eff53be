/* Bundles a task with the files that it names. Only clients' paths come here. */
#pragma once

#include "base/json.h"

/*
 * These read @name, relative to the task file, into "files" or "data", unless it is there already.
 */
int bundle_source(json_t *bundle, const char *task_path, const char *name, struct error *err);
int bundle_data(json_t *bundle, const char *task_path, const char *name, struct error *err);
