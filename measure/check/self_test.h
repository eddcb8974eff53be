/* Shows that a check can fail. If it cannot, these give ERR_INPUT with the cause and the cure. */
#pragma once

#include "measure/check/reference_output.h"

/*
 * The right outputs must say something: none may be all zeros, unchanged, or NaN or infinite in
 * over @nonfinite_share of its elements.
 */
int self_test_outputs(const struct reference_output *ref, double nonfinite_share,
		      struct error *err);
/* @candidate's tolerances must reject zeros, and an output that is left half done. */
int self_test_tolerances(const struct reference_output *ref, const struct candidate *candidate,
			 struct error *err);
