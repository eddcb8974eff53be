/*
 * Shows that a task's verify can fail, by giving it garbage in place of outputs that it accepted.
 * If it accepts that too, these give ERR_INPUT with its name, the garbage and the cure.
 */
#pragma once

#include "measure/check/verifier.h"

/* Both take the outputs of a call under the first poison. This one tries every kind. */
int garbage_test_all(struct verifier *verifier, struct error *err);
/* And this one only what a kernel leaves that does nothing. */
int garbage_test_unchanged(struct verifier *verifier, struct error *err);
