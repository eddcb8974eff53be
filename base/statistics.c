#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *first, const void *second)
{
	double a = *(const double *)first, b = *(const double *)second;

	return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double share)
{
	double position = share * (double)(count - 1);
	size_t below = (size_t)position;

	if (below + 1 == count)
		return sorted[below];
	return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

double median(double *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), ascending);
	return quantile(samples, count, 0.5);
}

double relative_spread(double *samples, size_t count)
{
	double middle = median(samples, count);

	return (quantile(samples, count, 0.75) - quantile(samples, count, 0.25)) / 1.349 / middle;
}

double median_error(double spread, size_t count)
{
	return 1.253 * spread / sqrt(fmax((double)count, 1));
}
