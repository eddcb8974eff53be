/* A Gaussian process over configs: from values at some, it predicts the value at any other. */
#pragma once

#include "tuner/axes.h"

#define GAUSSIAN_MAX_POINTS 192

struct gaussian;

/* On the scale of a process with mean 0 and variance 1. */
struct prediction {
	float mean, variance;
};

/* Release it with free(), before @axes. */
struct gaussian *gaussian_new(const struct axes *axes);

/* Starts again with these points, but keeps what it has learnt of the axes. */
void gaussian_set_points(struct gaussian *gaussian, const struct config *points, size_t count);
/* Decorrelates the values of the first @count points, so that least squares applies. */
void gaussian_whiten(const struct gaussian *gaussian, float *values, size_t count);
/* Gives the first @count points their values. The others are taken to turn out as predicted. */
void gaussian_set_values(struct gaussian *gaussian, const float *values, size_t count);

/*
 * One step towards the weights of the axes that best explain the values, whose prior has
 * @variance. It needs the present points, and takes effect with the next.
 */
void gaussian_learn(struct gaussian *gaussian, const struct config *points, float variance);

float gaussian_mean(struct gaussian *gaussian, const struct config *config);
/* The variance is only bounded from above, which takes a fraction of the time. */
struct prediction gaussian_predict_quickly(struct gaussian *gaussian, const struct config *config);
struct prediction gaussian_predict(struct gaussian *gaussian, const struct config *config);
