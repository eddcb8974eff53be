/* Writing at indices, for the operators that are built on that. */
#pragma once

#include "graph/onnx/lower/build.h"

/* The inputs are as graph/ops/pick.h has them. */
struct tensor *scattered(struct lowering *l, const struct function *combine, struct tensor *x,
			 size_t axis, struct tensor *indices, struct tensor *updates);
