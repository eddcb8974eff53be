/* The default tolerance of each floating-point element. docs/checking.md gives the rules. */
#pragma once

#include "measure/check/reference_output.h"

/*
 * Gives @truth its limits, from the sensitivity of @entrant, whose last call left outputs in the
 * rig that are within the type's tolerance. The outputs are then undefined.
 */
int limits_compute(struct truth *truth, struct entrant *entrant, struct error *err);
