/* Checks a reduction on inputs in which only the last element is extreme. */
#pragma once

#include "measure/check/checker.h"

int check_outliers(struct checker *c);
