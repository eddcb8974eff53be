/* Operators that the user's shared libraries supply. */
#pragma once

#include "graph/onnx/lower/lowering.h"

/* It stays loaded. An operator takes precedence over ours, and over that of an earlier library. */
int library_load(struct graph *graph, const char *path, struct error *err);
/* NULL if no library has it. The standard domain is "". */
const struct onnx_operator *library_find(const struct graph *graph, const char *domain,
					 const char *name);
