/* Whole numbers in a row, from the int64 scalar that is its input. */
#pragma once

#include "graph/ops/op.h"

extern const struct op count_op;
