#include "tuner/model.h"

#include <math.h>

#include "base/memory.h"

#define MAX_PENDING 32

/* Merit has mean 0 and variance 1. Before any trial, this is what we take the rest to be. */
#define COST_OF_UNROUND_VALUE 0.15f
#define USUAL_VARIANCE 1.5f
#define USUAL_VARIANCE_WEIGHT 5 /* in trials */
#define USUAL_COEFFICIENT 0.7f
#define USUAL_COEFFICIENT_WEIGHT 0.3f
#define SMALLEST_SPREAD 0.1f /* of speeds */
#define DESCENT_SWEEPS 30

/* The search is greedy while it gains, and explores more the longer it does not. */
#define LEAST_EXPLORATION 0.7f
#define MOST_EXPLORATION 2.0f
#define EXPLORATION_PER_IDLE_TRIAL 0.025f
#define SMALLEST_GAIN 1.01

/* One number for each of the first @count points. */
struct column {
	float at[GAUSSIAN_MAX_POINTS];
	size_t count;
};

/* The trials that the model gets, and after them the pending configs. */
struct sample {
	struct config *points; /* the model's */
	size_t point_count;
	struct column merits;
	float speed_spread;
};

static float column_dot(const struct column *a, const struct column *b)
{
	float sum = 0;

	for (size_t i = 0; i < a->count; i++)
		sum += a->at[i] * b->at[i];
	return sum;
}

static void column_subtract(struct column *column, const struct column *other, float scale)
{
	for (size_t i = 0; i < column->count; i++)
		column->at[i] -= scale * other->at[i];
}

/* Whitens @column, and takes out the constant that fits it best. Returns that constant. */
static float column_centre(struct column *column, const struct gaussian *gaussian)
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

/* Of a list of @count, best first, the position of point @i of @used: the best, then a sample. */
static size_t sample_position(size_t i, size_t used, size_t count)
{
	size_t top = used / 2;

	return i < top ? i : top + (i - top) * (count - top) / (used - top);
}

static int by_speed(const void *first, const void *second)
{
	const float *a = *(const float *const *)first, *b = *(const float *const *)second;

	if (*a != *b)
		return *a > *b ? -1 : 1;
	return a < b ? -1 : 1;
}

/* @prior has a success. @points is room to work in. */
static void prior_model_init(struct prior_model *model, const struct axes *axes,
			     const struct prior *prior, struct config *points)
{
	size_t count = config_set_count(&prior->configs);
	autofree const float **ranked = xcalloc(count + 1, sizeof(*ranked));
	struct column speeds = { .count = MIN(count, GAUSSIAN_MAX_POINTS) }, whitened;

	model->gaussian = gaussian_new(axes);
	model->weight = (float)prior->weight;
	for (size_t i = 0; i < count; i++)
		ranked[i] = &prior->speeds[i];
	qsort(ranked, count, sizeof(*ranked), by_speed);
	for (size_t i = 0; i < speeds.count; i++) {
		size_t at =
			(size_t)(ranked[sample_position(i, speeds.count, count)] - prior->speeds);

		points[i] = config_set_get(&prior->configs, at);
		speeds.at[i] = prior->speeds[at];
		if (i < PRIOR_BEST_CONFIGS)
			model->best[model->best_count++] = points[i];
	}
	gaussian_set_points(model->gaussian, points, speeds.count);
	whitened = speeds;
	/* A search tries the promising ones, so those that it left out are mostly slower. */
	model->base = 0.75f * column_centre(&whitened, model->gaussian);
	for (size_t i = 0; i < speeds.count; i++)
		speeds.at[i] -= model->base;
	gaussian_set_values(model->gaussian, speeds.at, speeds.count);
}

float prior_model_speed(const struct prior_model *model, const struct config *config)
{
	return model->base + gaussian_mean(model->gaussian, config);
}

void model_init(struct model *model, const struct workload *workload, const struct priors *priors)
{
	axes_init(&model->axes, workload);
	model->gaussian = gaussian_new(&model->axes);
	model->prior_count = priors ? priors->count : 0;
	for (size_t i = 0; i < model->prior_count; i++)
		prior_model_init(&model->priors[i], &model->axes, &priors->items[i], model->points);
}

void model_free(struct model *model)
{
	for (size_t i = 0; i < model->prior_count; i++)
		free(model->priors[i].gaussian);
	free(model->gaussian);
	axes_free(&model->axes);
}

/* Returns the standard deviation that it had. */
static float standardise(struct column *column)
{
	float mean = 0, spread;

	for (size_t i = 0; i < column->count; i++)
		mean += column->at[i] / (float)column->count;
	for (size_t i = 0; i < column->count; i++)
		column->at[i] -= mean;
	spread = sqrtf(column_dot(column, column) / (float)column->count) + 1e-6f;
	for (size_t i = 0; i < column->count; i++)
		column->at[i] /= spread;
	return spread;
}

/* Merit is the cube of the share of trials that one beats. Equal scores have equal merit. */
static void take_sample(const struct history *history, const struct observation *const *ranked,
			size_t count, struct sample *out)
{
	size_t pending = MIN(history->count - count, MAX_PENDING);
	size_t used = MIN(count, GAUSSIAN_MAX_POINTS - pending);
	struct column speeds = { .count = used };
	double previous = 0;
	float beaten = 0;

	out->point_count = out->merits.count = used;
	for (size_t i = 0; i < used; i++) {
		const struct observation *item = ranked[sample_position(i, used, count)];

		if (observation_score(item) != previous)
			beaten = observation_succeeded(item) ? 1 - (float)i / (float)used : 0;
		previous = observation_score(item);
		out->points[i] = history_config(history, item);
		out->merits.at[i] = beaten * beaten * beaten;
		speeds.at[i] = (float)(ranked[0]->score / previous);
	}
	standardise(&out->merits);
	out->speed_spread = standardise(&speeds);
	for (size_t i = history->count; i-- > 0 && out->point_count < used + pending;)
		if (history->items[i].pending)
			out->points[out->point_count++] =
				history_config(history, &history->items[i]);
}

static float trend(const struct model *model, const struct config *config)
{
	float merit = model->offset -
		      COST_OF_UNROUND_VALUE * (float)axes_count_unround(&model->axes, config);

	for (size_t i = 0; i < model->prior_count; i++)
		if (model->coefficients[i] > 0)
			merit += model->coefficients[i] *
				 prior_model_speed(&model->priors[i], config);
	return merit;
}

static struct column residuals_of(const struct model *model, const struct sample *sample)
{
	struct column residuals = sample->merits;

	for (size_t i = 0; i < residuals.count; i++)
		residuals.at[i] -= trend(model, &sample->points[i]);
	return residuals;
}

/* Non-negative least squares, by coordinate descent. Returns the residual variance. */
static float fit_trend(struct model *model, const struct sample *sample)
{
	float means[MAX_PRIORS] = { 0 }, weights = 0;
	struct column predictions[MAX_PRIORS] = { 0 }, residuals;

	memset(model->coefficients, 0, sizeof(model->coefficients));
	model->offset = 0;
	residuals = residuals_of(model, sample);
	model->offset = column_centre(&residuals, model->gaussian);
	for (size_t j = 0; j < model->prior_count; j++) {
		predictions[j].count = residuals.count;
		for (size_t i = 0; i < residuals.count; i++)
			predictions[j].at[i] =
				prior_model_speed(&model->priors[j], &sample->points[i]);
		means[j] = column_centre(&predictions[j], model->gaussian);
		weights += model->priors[j].weight;
	}
	for (size_t turn = 0; turn < DESCENT_SWEEPS * model->prior_count; turn++) {
		size_t j = turn % model->prior_count;
		float usual = USUAL_COEFFICIENT * model->priors[j].weight / weights /
			      fmaxf(sample->speed_spread, SMALLEST_SPREAD);
		float gradient = column_dot(&predictions[j], &residuals) +
				 USUAL_COEFFICIENT_WEIGHT * (usual - model->coefficients[j]);
		float change = fmaxf(gradient / (column_dot(&predictions[j], &predictions[j]) +
						 USUAL_COEFFICIENT_WEIGHT),
				     -model->coefficients[j]);

		model->coefficients[j] += change;
		model->offset -= change * means[j];
		column_subtract(&residuals, &predictions[j], change);
	}
	return (column_dot(&residuals, &residuals) + USUAL_VARIANCE_WEIGHT * USUAL_VARIANCE) /
	       (float)(residuals.count + USUAL_VARIANCE_WEIGHT);
}

static float exploration(const struct history *history, double best_score)
{
	size_t first = 0;

	while (first < history->count &&
	       observation_score(&history->items[first]) > SMALLEST_GAIN * best_score)
		first++;
	return fminf(LEAST_EXPLORATION +
			     EXPLORATION_PER_IDLE_TRIAL * (float)(history->count - first),
		     MOST_EXPLORATION);
}

/* Pending configs are taken to turn out as predicted, which sends the next one elsewhere. */
void model_fit(struct model *model, const struct history *history,
	       const struct observation *const *ranked, size_t count)
{
	struct sample sample = { .points = model->points };
	struct column residuals;
	float variance;

	take_sample(history, ranked, count, &sample);
	gaussian_set_points(model->gaussian, sample.points, sample.point_count);
	variance = fit_trend(model, &sample);
	residuals = residuals_of(model, &sample);
	gaussian_set_values(model->gaussian, residuals.at, residuals.count);
	gaussian_learn(model->gaussian, sample.points, variance);
	model->deviation = sqrtf(variance) * exploration(history, ranked[0]->score);
	model->best_merit = sample.merits.at[0];
}

static float expected_improvement(const struct model *model, const struct config *config,
				  struct prediction prediction)
{
	float deviation = model->deviation * sqrtf(prediction.variance);
	float z = (trend(model, config) + prediction.mean - model->best_merit) / deviation;

	return fmaxf(deviation * (z * erfcf(-z * (float)M_SQRT1_2) / 2 +
				  expf(-z * z / 2) / sqrtf(2 * (float)M_PI)),
		     0);
}

float model_improvement(const struct model *model, const struct config *config)
{
	return expected_improvement(model, config, gaussian_predict(model->gaussian, config));
}

float model_improvement_bound(const struct model *model, const struct config *config)
{
	return expected_improvement(model, config,
				    gaussian_predict_quickly(model->gaussian, config));
}
