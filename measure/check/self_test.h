/* Shows that a check can fail. Each returns ERR_INPUT, with the cause and the cure, if it cannot.
 */
#pragma once

#include "measure/check/reference_output.h"

/*
 * The right outputs must say something: none may be all zeros, unchanged, or NaN or infinite in
 * over @nonfinite_share of its elements.
 */
int self_test_outputs(const struct truth *truth, double nonfinite_share, struct error *err);
/* Under @entrant's tolerances, zeros must be rejected, as must an output that is left half done. */
int self_test_tolerances(const struct truth *truth, const struct entrant *entrant,
			 struct error *err);
