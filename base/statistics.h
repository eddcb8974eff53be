/* Robust summaries of samples. They sort their input, and need at least one. */
#pragma once

#include <stddef.h>

#include "base/random.h"

double median(double *samples, size_t count);
/* The standard deviation that the quartiles imply, relative to the median. */
double relative_spread(double *samples, size_t count);
/* Of a median of @count samples, relative to it. */
double median_error(double spread, size_t count);

/* The truth is within @margin of @centre, with 99% confidence. */
struct mean_estimate {
	double centre, margin;
};

/* Of independent samples. From 8 on, it leaves out the highest fifth and the lowest. */
struct mean_estimate trimmed_mean(double *samples, size_t count);

/* Draws from between 0 and 1, and from the standard normal distribution. */
double random_uniform(struct random *random);
double random_normal(struct random *random);
