/* How far apart two configs are: a sum over axes, most of which are single parameters. */
#pragma once

#include "task/workload/workload.h"

#define MAX_AXES (TASK_MAX_PARAMS + TASK_MAX_PARAMS / 2)

/* One of a parameter's values. */
struct axis_value {
	float position;	 /* from 0 to 1 */
	float logarithm; /* over the smallest value */
	bool is_word, is_round;
};

/* A parameter that has a choice, or the product of two named like block_x and block_y. */
struct axis {
	size_t param;
	struct axis_value *values; /* one for each of its values */
	float span;		   /* its largest logarithm; 0 unless all values are above zero */
	const struct axis *first, *second; /* of a product, and NULL otherwise */
};

/* It must not move. */
struct axes {
	struct axis items[MAX_AXES];
	size_t count;
	size_t param_count; /* the first ones, which are no products */
};

void axes_init(struct axes *axes, const struct workload *workload);
void axes_free(struct axes *axes);

int axis_product_step(const struct axis *axis, const struct config *config);

/* Where @config stands on the axis, from 0 up. */
static inline int axis_step(const struct axis *axis, const struct config *config)
{
	return axis->first ? axis_product_step(axis, config) : config->picks[axis->param];
}

float axis_distance(const struct axis *axis, int step, int other_step);
/* How many of its whole numbers are no power of two, which tends to be slow. */
unsigned axes_count_unround(const struct axes *axes, const struct config *config);
