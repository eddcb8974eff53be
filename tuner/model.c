#include "tuner/model.h"

#include <math.h>

#include "tuner/regression.h"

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

/* The trials that the model gets, and after them the pending configs. */
struct sample {
	const struct config *points[GAUSSIAN_MAX_POINTS];
	size_t point_count;
	struct column merits;
	float speed_spread;
};

void model_init(struct model *model, const struct workload *workload, const struct priors *priors)
{
	axes_init(&model->axes, workload);
	model->gaussian = gaussian_new(&model->axes);
	model->prior_count = priors ? priors->count : 0;
	for (size_t i = 0; i < model->prior_count; i++)
		prior_model_init(&model->priors[i], &model->axes, &priors->items[i]);
}

void model_free(struct model *model)
{
	for (size_t i = 0; i < model->prior_count; i++)
		prior_model_free(&model->priors[i]);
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

	*out = (struct sample){ .point_count = used, .merits.count = used };
	for (size_t i = 0; i < used; i++) {
		const struct observation *item = ranked[gaussian_sample(i, used, count)];

		if (observation_score(item) != previous)
			beaten = observation_succeeded(item) ? 1 - (float)i / (float)used : 0;
		previous = observation_score(item);
		out->points[i] = &item->config;
		out->merits.at[i] = beaten * beaten * beaten;
		speeds.at[i] = (float)(ranked[0]->score / previous);
	}
	standardise(&out->merits);
	out->speed_spread = standardise(&speeds);
	for (size_t i = history->count; i-- > 0 && out->point_count < used + pending;)
		if (history->items[i].pending)
			out->points[out->point_count++] = &history->items[i].config;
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
		residuals.at[i] -= trend(model, sample->points[i]);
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
				prior_model_speed(&model->priors[j], sample->points[i]);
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
	struct sample sample;
	struct column residuals;
	float variance;

	take_sample(history, ranked, count, &sample);
	gaussian_set_points(model->gaussian, sample.points, sample.point_count);
	variance = fit_trend(model, &sample);
	residuals = residuals_of(model, &sample);
	gaussian_set_values(model->gaussian, residuals.at, residuals.count);
	gaussian_learn(model->gaussian, variance);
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
