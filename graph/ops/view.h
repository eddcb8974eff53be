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
/* The same, but it returns @x itself if that has this shape already. */
struct tensor *broadcast_add(struct graph *graph, struct node *next, struct tensor *x,
			     const struct extent *extent);
/* With the last two axes exchanged. */
struct tensor *transpose_add(struct graph *graph, struct node *next, struct tensor *x);

/* Whether a view node picks the same elements as @view would. */
bool view_equals(const struct node *node, const struct view_params *view);
/* What @tensor is the transpose of, in its last two axes. NULL if it is none. */
struct tensor *view_transposed_from(const struct tensor *tensor);
