#include "tuner/model.h"

#include <math.h>

#include "tuner/regression.h"

#define MAX_PENDING 32

/* Merit has mean 0 and variance 1. Before any trial, this is what we take the rest to be. */
#define COST_OF_UNROUND_VALUE 0.15f
#define USUAL_VARIANCE 1.5f
#define USUAL_VARIANCE_WEIGHT 5 /* in trials */
#define USUAL_TRUST 0.7f
#define USUAL_TRUST_WEIGHT 0.3f
#define SMALLEST_SPREAD 0.1f /* of speeds */
#define TRUST_SWEEPS 30

/* The search is greedy while it gains, and looks further afield the longer it does not. */
#define LEAST_BOLDNESS 0.7f
#define MOST_BOLDNESS 2.0f
#define BOLDNESS_PER_IDLE_TRIAL 0.025f
#define SMALLEST_GAIN 1.01

/* The trials that the model gets, and after them the pending configs. */
struct sample {
	const struct config *points[GAUSSIAN_MAX_POINTS];
	size_t point_count;
	struct column merits;
	float speed_spread;
};

int model_init(struct model *model, const struct workload *workload, const struct priors *priors,
	       struct error *err)
{
	if (axes_init(&model->axes, workload, err) < 0)
		return failure(err);
	model->gaussian = gaussian_new(&model->axes);
	if (!model->gaussian)
		return fail_memory(err);
	for (size_t i = 0; priors && i < priors->count; i++)
		if (adviser_init(&model->advisers[model->adviser_count++], &model->axes,
				 &priors->items[i], err) < 0)
			return failure(err);
	return 0;
}

void model_free(struct model *model)
{
	for (size_t i = 0; i < model->adviser_count; i++)
		adviser_free(&model->advisers[i]);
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

	for (size_t i = 0; i < model->adviser_count; i++)
		if (model->trusts[i] > 0)
			merit += model->trusts[i] * adviser_speed(&model->advisers[i], config);
	return merit;
}

static struct column left_by_trend(const struct model *model, const struct sample *sample)
{
	struct column left = sample->merits;

	for (size_t i = 0; i < left.count; i++)
		left.at[i] -= trend(model, sample->points[i]);
	return left;
}

/* Least squares with no negative trust, one adviser at a time. Returns the variance left. */
static float fit_trend(struct model *model, const struct sample *sample)
{
	float means[MAX_PRIORS] = { 0 }, weights = 0;
	struct column advice[MAX_PRIORS] = { 0 }, left;

	memset(model->trusts, 0, sizeof(model->trusts));
	model->offset = 0;
	left = left_by_trend(model, sample);
	model->offset = column_centre(&left, model->gaussian);
	for (size_t j = 0; j < model->adviser_count; j++) {
		advice[j].count = left.count;
		for (size_t i = 0; i < left.count; i++)
			advice[j].at[i] = adviser_speed(&model->advisers[j], sample->points[i]);
		means[j] = column_centre(&advice[j], model->gaussian);
		weights += model->advisers[j].weight;
	}
	for (size_t turn = 0; turn < TRUST_SWEEPS * model->adviser_count; turn++) {
		size_t j = turn % model->adviser_count;
		float usual = USUAL_TRUST * model->advisers[j].weight / weights /
			      fmaxf(sample->speed_spread, SMALLEST_SPREAD);
		float pull = column_dot(&advice[j], &left) +
			     USUAL_TRUST_WEIGHT * (usual - model->trusts[j]);
		float change =
			fmaxf(pull / (column_dot(&advice[j], &advice[j]) + USUAL_TRUST_WEIGHT),
			      -model->trusts[j]);

		model->trusts[j] += change;
		model->offset -= change * means[j];
		column_subtract(&left, &advice[j], change);
	}
	return (column_dot(&left, &left) + USUAL_VARIANCE_WEIGHT * USUAL_VARIANCE) /
	       (float)(left.count + USUAL_VARIANCE_WEIGHT);
}

static float boldness(const struct history *history, double best_score)
{
	size_t first = 0;

	while (first < history->count &&
	       observation_score(&history->items[first]) > SMALLEST_GAIN * best_score)
		first++;
	return fminf(LEAST_BOLDNESS + BOLDNESS_PER_IDLE_TRIAL * (float)(history->count - first),
		     MOST_BOLDNESS);
}

/* Pending configs are taken to turn out as predicted, which sends the next one elsewhere. */
void model_fit(struct model *model, const struct history *history,
	       const struct observation *const *ranked, size_t count)
{
	struct sample sample;
	struct column left;
	float variance;

	take_sample(history, ranked, count, &sample);
	gaussian_set_points(model->gaussian, sample.points, sample.point_count);
	variance = fit_trend(model, &sample);
	left = left_by_trend(model, &sample);
	gaussian_set_values(model->gaussian, left.at, left.count);
	gaussian_learn(model->gaussian, variance);
	model->deviation = sqrtf(variance) * boldness(history, ranked[0]->score);
	model->best_merit = sample.merits.at[0];
}

static float expected_gain(const struct model *model, const struct config *config,
			   struct guess guess)
{
	float deviation = model->deviation * sqrtf(guess.variance);
	float z = (trend(model, config) + guess.mean - model->best_merit) / deviation;

	return fmaxf(deviation * (z * erfcf(-z * (float)M_SQRT1_2) / 2 +
				  expf(-z * z / 2) / sqrtf(2 * (float)M_PI)),
		     0);
}

float model_promise(const struct model *model, const struct config *config)
{
	return expected_gain(model, config, gaussian_predict(model->gaussian, config));
}

float model_promise_at_most(const struct model *model, const struct config *config)
{
	return expected_gain(model, config, gaussian_glance(model->gaussian, config));
}
