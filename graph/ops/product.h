/* What convolutions and matrix products share: their inputs, and what follows the sum. */
#pragma once

#include "graph/ops/activation.h"
#include "graph/ops/op.h"

/* Only a built-in task takes a residual or an activation. */
enum {
	PRODUCT_DATA,
	PRODUCT_WEIGHTS,
	PRODUCT_BIAS,
	PRODUCT_RESIDUAL,
	PRODUCT_INPUTS,

	/* A quantised product has these too. Each may be NULL, and all are in one of bfloat16s. */
	PRODUCT_X_ZERO = PRODUCT_INPUTS,
	PRODUCT_WEIGHT_ZEROS,
	PRODUCT_X_SCALE, /* if the data is floats, which it quantises */
	PRODUCT_SCALES,	 /* of the sums. Without them, the result is the sums, as int32 */
	PRODUCT_Y_SCALE, /* if the result is quantised */
	PRODUCT_Y_ZERO,
	QUANTISED_INPUTS,
};

/* Those of the tasks for such products, after the first four. */
#define QUANTISED_ARGUMENTS                                                               \
	{ "x_zero", ROW_MAJOR }, { "weight_zeros", ROW_MAJOR }, { "x_scale", ROW_MAJOR }, \
		{ "scales", ROW_MAJOR }, { "y_scale", ROW_MAJOR },                        \
	{                                                                                 \
		"y_zero", ROW_MAJOR                                                       \
	}

/* False for any other node. */
static inline bool product_is_quantised(const struct node *node)
{
	return node->op->epilogue && node->input_count == QUANTISED_INPUTS;
}

int64_t product_filters(const struct node *node);
/* Whether those tasks have the form of this product of floats. */
bool product_can_be_quantised(const struct node *node);

/* Elements of the two factors, as they are multiplied. */
double product_data(const struct node *node, const struct array *inputs, int64_t index);
double product_weight(const struct node *node, const struct array *inputs, int64_t index,
		      int64_t filter);
/* Element @index of the result, which is in channel @filter, from its @sum. */
double product_finish(const struct node *node, const struct array *inputs, double sum,
		      int64_t filter, int64_t index);
bool product_is_sound(const struct node *node);
/* Adds the epilogue and the types to a workload's @shape, and returns that. */
json_t *product_shape(const struct node *node, json_t *shape);
