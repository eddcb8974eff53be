/* How many configs of a space are legal. */
#pragma once

#include "tuner/space.h"

/*
 * Returns 1 for an exact count. If a sample shows over @most, or the space's cancel token fires, it
 * returns 0 with an estimate.
 */
int space_count(struct space *space, double most, double *out);
