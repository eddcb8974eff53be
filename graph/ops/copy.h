/* The same elements in the same order, in the same shape or in another. */
#pragma once

#include "graph/ops/op.h"

/* A copy has storage of its own, and is never taken for a duplicate. */
extern const struct op copy_op, reshape_op;
