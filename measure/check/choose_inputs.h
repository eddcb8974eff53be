/* Chooses the inputs of a job: those on which the right outputs show the most. */
#pragma once

#include "measure/check/checker.h"

/* Also takes the candidate's outputs for them as the reference output. */
int choose_inputs(struct checker *c);
