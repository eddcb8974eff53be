/* The source and the call of each variant's kernel. */
#pragma once

#include "graph/compile/model.h"

/* Once the layers have their configs. It lists the object files, and builds none. */
int model_add_kernels(struct compiled_model *model, struct error *err);
