/* Reads a source with all of the task's own headers that it may need, wherever it is compiled. */
#pragma once

#include "base/json.h"

/*
 * @name is relative to the task file. *@text gets the source with those headers in it that it
 * names outright, and the object @headers those that only a macro or an option names.
 */
int source_read(json_t *definition, const char *task_path, const char *name, json_t **text,
		json_t *headers, struct error *err);
