/* A T1 kernel's Arguments: their types, sizes, memory, content and expected content. */
#pragma once

#include "task/t1/translator.h"

/* Needs the space and the launch. */
int t1_translate_args(struct t1 *t1);
