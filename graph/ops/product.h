/* What convolutions and matrix products share: their inputs, and what follows the sum. */
#pragma once

#include "graph/ops/op.h"

/* Only a built-in task takes a residual or an activation. */
enum {
	PRODUCT_DATA,
	PRODUCT_WEIGHTS,
	PRODUCT_BIAS,
	PRODUCT_RESIDUAL,
	PRODUCT_INPUTS,
};

struct activation {
	enum {
		ACTIVATION_NONE,
		ACTIVATION_RELU,
		ACTIVATION_CLIP,
	} kind;
	float low, high;
};

/* Element @index of the result, which is in channel @filter, from its @sum. */
double product_finish(const struct node *node, const struct array *inputs, double sum,
		      int64_t filter, int64_t index);
bool product_is_sound(const struct node *node);
/* Adds the epilogue to a workload's @shape, and returns that. */
json_t *product_shape(const struct node *node, json_t *shape);
