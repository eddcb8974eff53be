#include "tuner/first_trials.h"

#include <math.h>

#define RATED_FROM_POOL 1500
#define SHARE_FOR_SPEED 0.001f /* breaks the tie once each prior's best is tried */
#define SPREAD_FROM_POOL 16
#define COST_OF_UNROUND_VALUE 2 /* in differences from a tried config */

/* The choice of one more config, such that each prior finds a fast one among those tried. */
struct portfolio {
	struct search *search;
	const struct model *model;
	float best_speeds[MAX_PRIORS]; /* so far, as each prior predicts it */
	float gain;
	struct config *choice;
};

int propose_without_workspace(struct search *search, struct config *out)
{
	const struct workload *workload = search->space.workload;
	struct filter no_workspace = search->space.filter;
	struct error none;
	struct config_properties properties;

	no_workspace.limits_workspace = true;
	no_workspace.workspace_limit = 0;
	if (workload_default(workload, out, &none) < 0 ||
	    properties_of(workload, out, &properties, &none) < 0 ||
	    properties.workspace_bytes == 0 ||
	    filter_default(&no_workspace, workload, out, &none) < 0 ||
	    history_find(search->history, out))
		return 0;
	return space_contains(&search->space, out);
}

static int consider(struct portfolio *portfolio, const struct config *config)
{
	const struct model *model = portfolio->model;
	float gain = 0;
	int legal;

	for (size_t i = 0; i < model->prior_count; i++) {
		float speed = prior_model_speed(&model->priors[i], config);

		gain += model->priors[i].weight *
			(fmaxf(speed - portfolio->best_speeds[i], 0) + SHARE_FOR_SPEED * speed);
	}
	if (gain <= portfolio->gain || history_find(portfolio->search->history, config))
		return 0;
	legal = space_contains(&portfolio->search->space, config);
	if (legal > 0) {
		portfolio->gain = gain;
		*portfolio->choice = *config;
	}
	return legal;
}

static float best_predicted_speed(const struct prior_model *prior, const struct history *history)
{
	float speed = 0;

	for (size_t i = 0; i < history->count; i++)
		if (history->items[i].pending || history->items[i].status == TRIAL_OK)
			speed = fmaxf(speed, prior_model_speed(prior, &history->items[i].config));
	return speed;
}

int propose_from_priors(struct search *search, const struct model *model, struct config_pool *pool,
			struct config *out)
{
	struct portfolio portfolio = {
		.search = search, .model = model, .gain = -INFINITY, .choice = out
	};

	for (size_t i = 0; i < model->prior_count; i++)
		portfolio.best_speeds[i] = best_predicted_speed(&model->priors[i], search->history);
	for (size_t i = 0; i < model->prior_count; i++)
		for (size_t j = 0; j < model->priors[i].best_count; j++)
			if (consider(&portfolio, model->priors[i].best[j]) < 0)
				return failure(search->err);
	for (size_t i = 0; i < MIN(config_set_count(&pool->configs), RATED_FROM_POOL); i++)
		if (consider(&portfolio, config_pool_next(pool)) < 0)
			return failure(search->err);
	return isfinite(portfolio.gain) ? 1 : propose_random(search, out);
}

static size_t differences(const struct search *search, const struct config *config)
{
	size_t count = 0;

	for (size_t i = 0; i < search->history->count; i++)
		for (size_t param = 0; param < search->space.param_count; param++)
			count += config->picks[param] !=
				 search->history->items[i].config.picks[param];
	return count;
}

int propose_spread_out(struct search *search, const struct model *model, struct config_pool *pool,
		       struct config *out)
{
	double most = -INFINITY;

	for (size_t i = 0; i < MIN(config_set_count(&pool->configs), SPREAD_FROM_POOL); i++) {
		const struct config *config = config_pool_next(pool);
		double novelty =
			(double)differences(search, config) -
			COST_OF_UNROUND_VALUE * (double)axes_count_unround(&model->axes, config);

		if (novelty > most && !history_find(search->history, config)) {
			most = novelty;
			*out = *config;
		}
	}
	return isfinite(most) ? 1 : propose_random(search, out);
}
