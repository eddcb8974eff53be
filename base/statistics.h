/* Robust summaries of samples. Both sort their input, and need at least one. */
#pragma once

#include <stddef.h>

double median(double *samples, size_t count);
/* The standard deviation that the quartiles imply, relative to the median. */
double relative_spread(double *samples, size_t count);
/* Of a median of @count samples, relative to it. */
double median_error(double spread, size_t count);
