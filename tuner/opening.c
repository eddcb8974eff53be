#include "tuner/opening.h"

#include <math.h>

#define ADVISED_FROM_POOL 1500
#define SHARE_FOR_SPEED 0.001f /* which decides once every adviser is served */
#define SPREAD_FROM_POOL 16
#define COST_OF_UNROUND_VALUE 2 /* in differences from a tried config */

struct portfolio {
	struct search *search;
	const struct model *model;
	float served[MAX_PRIORS]; /* the best speed so far, by each adviser */
	float gain;
	struct config *choice;
};

int opening_lean(struct search *search, struct config *out)
{
	const struct workload *workload = search->space.workload;
	struct filter lean = search->space.filter;
	struct error none;
	struct traits traits;

	lean.limits_workspace = true;
	lean.workspace_limit = 0;
	if (workload_default(workload, out, &none) < 0 ||
	    traits_of(workload, out, &traits, &none) < 0 || traits.workspace_bytes == 0 ||
	    filter_default(&lean, workload, out, &none) < 0 || history_find(search->history, out))
		return 0;
	return space_contains(&search->space, out);
}

static int consider(struct portfolio *portfolio, const struct config *config)
{
	const struct model *model = portfolio->model;
	float gain = 0;
	int legal;

	for (size_t i = 0; i < model->adviser_count; i++) {
		float speed = adviser_speed(&model->advisers[i], config);

		gain += model->advisers[i].weight *
			(fmaxf(speed - portfolio->served[i], 0) + SHARE_FOR_SPEED * speed);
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

static float served_speed(const struct adviser *adviser, const struct history *history)
{
	float speed = 0;

	for (size_t i = 0; i < history->count; i++)
		if (history->items[i].pending || history->items[i].status == TRIAL_OK)
			speed = fmaxf(speed, adviser_speed(adviser, &history->items[i].config));
	return speed;
}

int opening_advised(struct search *search, const struct model *model, struct pool *pool,
		    struct config *out)
{
	struct portfolio portfolio = {
		.search = search, .model = model, .gain = -INFINITY, .choice = out
	};

	for (size_t i = 0; i < model->adviser_count; i++)
		portfolio.served[i] = served_speed(&model->advisers[i], search->history);
	for (size_t i = 0; i < model->adviser_count; i++)
		for (size_t j = 0; j < model->advisers[i].favourite_count; j++)
			if (consider(&portfolio, model->advisers[i].favourites[j]) < 0)
				return failure(search->err);
	for (size_t i = 0; i < MIN(pool->configs.count, ADVISED_FROM_POOL); i++)
		if (consider(&portfolio, pool_next(pool)) < 0)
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

int opening_spread(struct search *search, const struct model *model, struct pool *pool,
		   struct config *out)
{
	double most = -INFINITY;

	for (size_t i = 0; i < MIN(pool->configs.count, SPREAD_FROM_POOL); i++) {
		const struct config *config = pool_next(pool);
		double appeal =
			(double)differences(search, config) -
			COST_OF_UNROUND_VALUE * (double)axes_count_unround(&model->axes, config);

		if (appeal > most && !history_find(search->history, config)) {
			most = appeal;
			*out = *config;
		}
	}
	return isfinite(most) ? 1 : propose_random(search, out);
}
