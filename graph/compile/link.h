/* Compiles a model's kernels, packs its weights, and writes its files. */
#pragma once

#include "graph/compile/model.h"

/* A new list of what the compiler needs to make code for @target, on @host. */
int target_compiler_options(const struct target *target, const struct target *host, json_t **out,
			    struct error *err);
/* No file in @dir is replaced before all are made. */
int model_link(struct compiled_model *model, const char *dir, struct error *err);
