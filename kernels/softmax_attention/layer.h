/* One call's arrays and sizes. None is a constant, so that a compiled model can leave any open. */
#pragma once

#include "../common/vector.h"

typedef ptrdiff_t offset;

struct input {
	const real *start;
	offset batch_step, head_step, row_step;
};

struct layer {
	struct input q, k, v, mask;
	real *out, *workspace;
	offset batch, heads, group, queries, keys, depth, value_depth;
	real scale;
};

struct rows {
	const real *start;
	offset step;
};

/* A head of k and v. Its rows are the queries of its whole group, with the heads innermost. */
struct head {
	offset sequence, number;
	struct rows k, v;
};

INLINE struct rows rows_of(const struct input *input, offset sequence, offset head)
{
	return (struct rows){ input->start + sequence * input->batch_step + head * input->head_step,
			      input->row_step };
}
