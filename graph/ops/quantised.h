/*
 * Products of bytes and of bfloat16s. They are convolutions and matrix products with more inputs,
 * and run as the tasks qconv2d and qgemm, which only the CPU has.
 */
#pragma once

#include "graph/ops/product.h"

/* A tensor of bytes. Each stands for its distance from the zero point, times the scale. */
struct quantised {
	struct tensor *values, *zero;
	struct tensor *scale; /* NULL where the integer sums themselves are wanted */
};

/* The same values as uint8 in place of int8, or the other way round. A new node goes before @next.
 */
struct tensor *signs_flipped(struct graph *graph, struct node *next, struct tensor *bytes);

/*
 * Makes a product that runs as a task multiply these in place of its own factors, which have as
 * many elements. @x has one zero point and scale, and @w may have one for each filter. Without
 * scales, the caller must make the result an int32.
 */
void product_take_bytes(struct graph *graph, struct node *node, struct quantised x,
			struct quantised w);
/* Gives such a product @scales, which are one for all filters or one for each. */
void product_take_scales(struct graph *graph, struct node *node, struct tensor *scales);
/* Rounds its constant weights, and makes it round x too. */
int product_take_bfloat16(struct graph *graph, struct node *node, struct error *err);

/* The tasks for bytes need weights whose shape is sure not to follow an open size. */
static inline bool keeps_its_shape(const struct graph *graph, const struct tensor *weights)
{
	return !graph->has_open_sizes ||
	       (weights->role != INPUT && weights->origin == FROM_CONSTANTS);
}
