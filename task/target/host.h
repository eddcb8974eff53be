/* The instruction set of the CPU that we run on. Cheap enough for the client to ask. */
#pragma once

#include "base/text.h"

/* Adds the start of this host's target: its kind, triple, keys and vector unit. */
void text_add_host_isa(struct text *text);
/* Whether one instruction adds up products of bfloat16s. */
bool host_multiplies_bfloat16(void);
