/* Seeded models with every kind of operator, in the notation of tests/support/notation.h. */
#pragma once

#include "base/random.h"
#include "base/text.h"

/* It grows by so many steps, each of a node or of a few that a pass looks for. */
void text_add_random_model(struct text *out, size_t step_count, struct random *random);
/* A step that no model has had so far, or NULL. */
const char *random_model_unused_step(void);
