/* Least squares over the points of a Gaussian process, which allows for their correlation. */
#pragma once

#include "tuner/gaussian.h"

/* One number for each of the first @count points. */
struct column {
	float at[GAUSSIAN_MAX_POINTS];
	size_t count;
};

static inline float column_dot(const struct column *a, const struct column *b)
{
	float sum = 0;

	for (size_t i = 0; i < a->count; i++)
		sum += a->at[i] * b->at[i];
	return sum;
}

static inline void column_subtract(struct column *column, const struct column *other, float scale)
{
	for (size_t i = 0; i < column->count; i++)
		column->at[i] -= scale * other->at[i];
}

/* Whitens @column, and takes out the constant that fits it best. Returns that constant. */
static inline float column_centre(struct column *column, const struct gaussian *gaussian)
{
	struct column ones = { .count = column->count };
	float mean;

	for (size_t i = 0; i < ones.count; i++)
		ones.at[i] = 1;
	gaussian_whiten(gaussian, ones.at, ones.count);
	gaussian_whiten(gaussian, column->at, column->count);
	mean = column_dot(&ones, column) / column_dot(&ones, &ones);
	column_subtract(column, &ones, mean);
	return mean;
}
