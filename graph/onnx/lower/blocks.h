/* What the operators for sequences share with Split. */
#pragma once

#include "graph/onnx/lower/build.h"

/* Cuts @x along @axis into @count pieces: of @sizes, or else of @usual and a shorter last one. */
struct tensor **split(struct lowering *l, struct tensor *x, size_t axis, size_t count,
		      const struct array *sizes, int64_t usual);
