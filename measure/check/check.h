/* Judges the candidates of one race. docs/checking.md gives the rules. */
#pragma once

#include "measure/check/checker.h"

/*
 * Makes a loaded candidate's first call, and judges it. If there is no reference output yet, the
 * candidate gives it, and must be the first of its race. ERR_INPUT means that this task's check
 * could not fail.
 */
int check_first_call(struct reference_output *ref, struct candidate *candidate,
		     struct check_state *state, struct error *err);
/* Judges the outputs of the candidate's last call, and compares their bits with earlier ones. */
int check_outputs(const struct reference_output *ref, const struct candidate *candidate,
		  unsigned poison, struct check_state *state, struct error *err);
