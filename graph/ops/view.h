/* Slices, transposes and broadcasts. They cost nothing where strides can stand for them. */
#pragma once

#include "graph/ops/op.h"

/* From @start, axis i of the result goes along the input's @axis[i], @step[i] at a time. */
struct view_params {
	int64_t start[MAX_RANK];
	int64_t step[MAX_RANK]; /* 0 repeats an element */
	size_t axis[MAX_RANK];
};

extern const struct op view_op;

struct view_params view_of_broadcast(const struct extent *from, const struct extent *to);
/* As op_add(). */
struct tensor *view_add(struct graph *graph, struct node *next, struct tensor *input,
			const struct view_params *view, const struct extent *extent);
