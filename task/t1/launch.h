/* A T1 kernel's launch sizes: KTT gives them, and Kernel Tuner derives them from a ProblemSize. */
#pragma once

#include "task/t1/translator.h"

/* Needs the space. */
int t1_translate_launch(struct t1 *t1);
/* Adds what Kernel Tuner defines for a kernel besides its parameters. */
void t1_add_macros(const struct t1 *t1, struct text *text);
