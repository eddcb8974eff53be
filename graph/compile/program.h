/* The C that is particular to one model: a function for each form, and the table of numbers. */
#pragma once

#include "graph/compile/model.h"

/* A binary's entries have this name in the library, with the model's name and its number. */
#define KERNEL_SYMBOL "%s_kernel_%zu"

/* It follows kernels/library/library.c. The weights must be finished. */
void text_add_model_program(struct text *text, const struct compiled_model *model);
