/* The check of a task that has a verify of its own, which replaces all comparisons. */
#pragma once

#include "measure/check/checker.h"

/* As check_first_call(). The first candidate that passes also chooses the inputs. */
int verify_first_call(struct checker *c);
/* As check_outputs(). */
int verify_outputs(const struct reference_output *ref, const struct candidate *candidate,
		   unsigned poison, struct check_state *state, struct error *err);
