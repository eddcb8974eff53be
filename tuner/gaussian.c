#include "tuner/gaussian.h"

#include <assert.h>
#include <math.h>

/*
 * Covariance is exp(-distance), and each parameter adds to the distance for how far apart its
 * values stand in their list, for differing at all, and if just one is a power of two.
 */
#define PER_LIST_LENGTH 0.3f
#define PER_DIFFERENCE 0.08f
#define PER_ALIGNMENT 0.15f
#define NOISE 0.02f

struct features {
	float place[TASK_MAX_PARAMS];
	float aligned[TASK_MAX_PARAMS];
};

struct gaussian {
	const struct workload *workload;
	size_t count;
	struct features points[GAUSSIAN_MAX_POINTS];
	float factor[GAUSSIAN_MAX_POINTS][GAUSSIAN_MAX_POINTS]; /* Cholesky's, by columns */
	float whitened[GAUSSIAN_MAX_POINTS]; /* the values, solved against the factor */
};

struct gaussian *gaussian_new(const struct workload *workload)
{
	struct gaussian *gaussian = calloc(1, sizeof(*gaussian));

	if (gaussian)
		gaussian->workload = workload;
	return gaussian;
}

static void describe(const struct workload *workload, const struct config *config,
		     struct features *out)
{
	for (size_t i = 0; i < workload->task->param_count; i++) {
		struct value list = workload->values[i], value = list.items[config->picks[i]];
		bool power_of_two = value_is_integer(value) &&
				    __builtin_popcountll((uint64_t)value.integer) <= 1;

		out->place[i] =
			PER_LIST_LENGTH * (float)config->picks[i] / (float)MAX(list.count - 1, 1);
		out->aligned[i] = power_of_two ? PER_ALIGNMENT : 0;
	}
}

static float covariance(const struct features *a, const struct features *b, size_t params)
{
	float distance = 0;

	for (size_t i = 0; i < params; i++)
		distance += fabsf(a->place[i] - b->place[i]) +
			    fabsf(a->aligned[i] - b->aligned[i]) +
			    PER_DIFFERENCE * (float)(a->place[i] != b->place[i]);
	return expf(-distance);
}

/* Solves the point's covariances against the factor, giving its mean and its variance. */
static void project(const struct gaussian *g, const struct features *point, float *row, float *mean,
		    float *variance)
{
	*mean = 0;
	*variance = 1;
	for (size_t i = 0; i < g->count; i++)
		row[i] = covariance(point, &g->points[i], g->workload->task->param_count);
	for (size_t i = 0; i < g->count; i++) {
		float solved = row[i] /= g->factor[i][i];

		for (size_t j = i + 1; j < g->count; j++)
			row[j] -= g->factor[i][j] * solved;
		*mean += solved * g->whitened[i];
		*variance -= solved * solved;
	}
	*variance = fmaxf(*variance, 1e-6f);
}

void gaussian_add(struct gaussian *g, const struct config *config, double value)
{
	float row[GAUSSIAN_MAX_POINTS], mean, variance;
	size_t at = g->count;

	assert(at < GAUSSIAN_MAX_POINTS);
	describe(g->workload, config, &g->points[at]);
	project(g, &g->points[at], row, &mean, &variance);
	for (size_t i = 0; i < at; i++)
		g->factor[i][at] = row[i];
	g->factor[at][at] = sqrtf(variance + NOISE);
	g->whitened[at] = ((float)value - mean) / g->factor[at][at];
	g->count++;
}

void gaussian_predict(const struct gaussian *g, const struct config *config, double *mean,
		      double *deviation)
{
	float row[GAUSSIAN_MAX_POINTS], guess, variance;
	struct features point;

	describe(g->workload, config, &point);
	project(g, &point, row, &guess, &variance);
	*mean = guess;
	*deviation = sqrtf(variance);
}
