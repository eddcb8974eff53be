#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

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

/* The 99.5th percentile of Student's t. Past the table, a series is within 1% of it. */
static double student_quantile(size_t freedom)
{
	static const double first[] = { INFINITY, 63.657, 9.925, 5.841, 4.604, 4.032 };
	double inverse = 1 / (double)freedom;

	if (freedom < ARRAY_SIZE(first))
		return first[freedom];
	return 2.576 + inverse * (4.917 + inverse * (8.835 + inverse * 14.5));
}

/* Yuen's error: from the variance that is left when the outer samples are moved in to the rest. */
struct mean_estimate trimmed_mean(double *samples, size_t count)
{
	size_t cut = count < 8 ? 0 : count / 5, kept = count - 2 * cut;
	double sum = 0, squares = 0, low, high, mean;

	qsort(samples, count, sizeof(*samples), ascending);
	if (kept == 1)
		return (struct mean_estimate){ samples[0], INFINITY };
	low = samples[cut];
	high = samples[count - 1 - cut];
	for (size_t i = cut; i < count - cut; i++)
		sum += samples[i];
	mean = (sum + (double)cut * (low + high)) / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow(fmin(fmax(samples[i], low), high) - mean, 2);
	return (struct mean_estimate){ sum / (double)kept,
				       student_quantile(kept - 1) *
					       sqrt(squares / (double)(kept * (kept - 1))) };
}

double random_uniform(struct random *random)
{
	return ((double)(random_next(random) >> 12) + 0.5) / 0x1p52;
}

double random_normal(struct random *random)
{
	double radius = sqrt(-2 * log(random_uniform(random)));

	return radius * cos(2 * M_PI * random_uniform(random));
}
