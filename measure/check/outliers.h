/* Checks a reduction on inputs in which only the last element is extreme. */
#pragma once

#include "measure/check/checker.h"

/* Whether some output is so small that random inputs are a weak test of it. */
bool has_summary(const struct candidate *candidate);
/* Compares such outputs with the right ones. Leaves the inputs as they were, unless it fails. */
int check_outliers(struct checker *c);
/* Adds to the error which inputs those were. */
int fail_on_outlier(enum outlier outlier, struct error *err);
