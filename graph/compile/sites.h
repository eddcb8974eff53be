/* Decides how each step of each form runs, and which workloads that needs configs for. */
#pragma once

#include "graph/compile/model.h"

/* Once all traces are in. It fills the model's layers. */
int model_find_sites(struct compiled_model *model, struct error *err);
