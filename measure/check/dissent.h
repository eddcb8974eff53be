/*
 * With no reference, the default's output is taken to be right, and it may not be. Configs that
 * differ from it but agree with each other are the only sign of that.
 */
#pragma once

#include "measure/check/checker.h"

/*
 * For a candidate that has just been found wrong. Adds SHARED_OUTPUT_REASON to the error if its
 * outputs look like results, and an earlier candidate gave the same.
 */
void note_dissent(struct checker *c);
