/* The default tolerance of each floating-point element. docs/checking.md gives the rules. */
#pragma once

#include "measure/check/reference_output.h"

/*
 * Gives @ref its limits, from the sensitivity of @candidate, whose last call left outputs
 * that are within the type's tolerance. The outputs are then undefined.
 */
int limits_compute(struct reference_output *ref, struct candidate *candidate, struct error *err);
