/*
 * Single elements, read or updated at indices of their own. The inputs are the data, the indices
 * and, for a scatter, the updates.
 *
 * A few neighbouring axes of the data are indexed. The picked elements, and the updates, have the
 * data's shape, except that they are listed along the first of those axes and have a size of 1 in
 * the others. The indices broadcast to that shape, and have one more axis for those of an element.
 */
#pragma once

#include "graph/ops/functions.h"
#include "graph/ops/op.h"

struct pick_params {
	size_t axis;
	const struct function *combine; /* of a scatter: gives the new element from the old */
};

extern const struct op pick_op, scatter_op;
