/* The same elements in the same order, in the same shape or in another. */
#pragma once

#include "graph/ops/op.h"

/* A copy has storage of its own, and is never taken for a duplicate. */
extern const struct op copy_op, reshape_op;

/* As op_add(), but it returns @x itself if that has this shape already. */
struct tensor *reshape_add(struct graph *graph, struct node *next, struct tensor *x,
			   const struct extent *extent);
/* Its result stays, and has the elements of @x. */
void node_become_reshape(struct graph *graph, struct node *node, struct tensor *x);
