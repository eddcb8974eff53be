/* Where the built-in tasks are: ordinary task files, installed as kernels/NAME/BACKEND.json. */
#pragma once

#include "base/error.h"

/* Gives a new string. ERR_NOT_FOUND if there is no such task. */
int builtin_path(const char *name, const char *backend, char **out, struct error *err);
/* A name that one back end has is reserved for all. */
bool is_built_in_name(const char *name);
