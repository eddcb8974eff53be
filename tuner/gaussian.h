/* A Gaussian process over configs: from those seen, a guess at any other and its uncertainty. */
#pragma once

#include "core/workload.h"

#define GAUSSIAN_MAX_POINTS 192

struct gaussian;

/* NULL if memory ran out. Release it with free(). */
struct gaussian *gaussian_new(const struct workload *workload);

/* @value should have mean 0 and variance 1 over the points. Lower is better. */
void gaussian_add(struct gaussian *gaussian, const struct config *config, double value);
void gaussian_predict(const struct gaussian *gaussian, const struct config *config, double *mean,
		      double *deviation);
