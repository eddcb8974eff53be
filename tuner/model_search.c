#include "tuner/model_search.h"

#include <math.h>

#include "base/memory.h"
#include "tuner/model.h"

/* The pool is a sample of the legal configs. It grows with each step, until it is all or enough. */
#define ENOUGH_CONFIGS 16384
#define MAX_ROUNDS 200
#define WANTED_PER_ROUND 1500
#define DRAWS_PER_ROUND 10000
#define PROBES_PER_ROUND 300

/* Before there are enough trials to fit a model to. */
#define FIRST_TRIALS 8
#define TRIALS_FROM_PRIORS 5
#define SHARE_FOR_SPEED 0.001f /* breaks the tie once each prior's best is tried */
#define SPREAD_FROM_POOL 16
#define COST_OF_UNROUND_VALUE 2 /* in differences from a tried config */

#define FROM_POOL 1500
#define FROM_EACH_PRIOR 4
#define SHORTLIST 128
#define LEADERS 4
#define MUTANTS_PER_LEADER 100
#define MAX_NEIGHBOURS 24
#define CLIMBS 3

struct rated_config {
	struct config config;
	float improvement;
};

/* Best first, by the quick upper bound on their improvement. Configs are large, and stay put. */
struct shortlist {
	struct entry {
		float improvement;
		unsigned slot; /* in @configs */
	} items[SHORTLIST];
	size_t count;
	struct config configs[SHORTLIST];
};

struct model_search {
	struct search *search;
	struct model model;
	struct config_set pool;
	size_t pool_rounds, pool_cursor;
	bool pool_is_full;
	size_t taken_from_priors;
	struct shortlist lists[2], *shortlist; /* the other is that of the step before */
	struct rated_config choice;	       /* its improvement is negative while there is none */
};

/* Work is counted and not timed, so that a seed repeats on any machine. */
static int grow_pool(struct model_search *s)
{
	struct search *search = s->search;
	size_t found = 0, before = config_set_count(&s->pool);

	for (size_t i = 0; i < DRAWS_PER_ROUND + PROBES_PER_ROUND && found < WANTED_PER_ROUND;
	     i++) {
		struct config config;
		int legal = i < DRAWS_PER_ROUND
				    ? space_draw(&search->space, &search->random, 1, &config)
				    : space_probe(&search->space, &search->random, &config);

		if (legal < 0)
			return legal;
		if (legal)
			config_set_add(&s->pool, &config);
		found += (size_t)legal;
	}
	s->pool_is_full = config_set_count(&s->pool) >= ENOUGH_CONFIGS ||
			  ++s->pool_rounds == MAX_ROUNDS ||
			  config_set_count(&s->pool) - before < found / 50;
	return 0;
}

/* Each in turn, starting again after the last. The pool must not be empty. */
static struct config next_from_pool(struct model_search *s)
{
	return config_set_get(&s->pool, s->pool_cursor++ % config_set_count(&s->pool));
}

/*
 * The default, changed to need no workspace; 0 if that is known or there is none. Without this
 * trial, a query that allows no workspace would get whichever config happened to need none.
 */
static int propose_without_workspace(struct search *search, struct config *out)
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

/* @best_speeds are those so far, as each prior predicts them. */
static int rate_by_priors(struct model_search *s, const float *best_speeds,
			  const struct config *config)
{
	float gain = 0;
	int legal;

	for (size_t i = 0; i < s->model.prior_count; i++) {
		float speed = prior_model_speed(&s->model.priors[i], config);

		gain += s->model.priors[i].weight *
			(fmaxf(speed - best_speeds[i], 0) + SHARE_FOR_SPEED * speed);
	}
	if (gain <= s->choice.improvement || history_find(s->search->history, config))
		return 0;
	legal = space_contains(&s->search->space, config);
	if (legal > 0)
		s->choice = (struct rated_config){ *config, gain };
	return legal;
}

static float best_predicted_speed(const struct prior_model *prior, const struct history *history)
{
	float speed = 0;

	for (size_t i = 0; i < history->count; i++) {
		const struct config config = history_config(history, &history->items[i]);

		if (history->items[i].pending || history->items[i].status == TRIAL_OK)
			speed = fmaxf(speed, prior_model_speed(prior, &config));
	}
	return speed;
}

/* The config that most raises the best speed so far, summed over the priors' predictions. */
static int propose_from_priors(struct model_search *s, struct config *out)
{
	const struct model *model = &s->model;
	float best_speeds[MAX_PRIORS] = { 0 };

	s->choice.improvement = -INFINITY;
	for (size_t i = 0; i < model->prior_count; i++)
		best_speeds[i] = best_predicted_speed(&model->priors[i], s->search->history);
	for (size_t i = 0; i < model->prior_count; i++)
		for (size_t j = 0; j < model->priors[i].best_count; j++)
			if (rate_by_priors(s, best_speeds, &model->priors[i].best[j]) < 0)
				return failure(s->search->err);
	for (size_t i = 0; i < MIN(config_set_count(&s->pool), FROM_POOL); i++) {
		const struct config config = next_from_pool(s);

		if (rate_by_priors(s, best_speeds, &config) < 0)
			return failure(s->search->err);
	}
	*out = s->choice.config;
	return isfinite(s->choice.improvement) ? 1 : propose_random(s->search, out);
}

static size_t differences(const struct search *search, const struct config *config)
{
	size_t count = 0;

	for (size_t i = 0; i < search->history->count; i++) {
		const struct config tried = config_set_get(&search->history->configs, i);

		count += config_distance(search->space.workload, config, &tried);
	}
	return count;
}

/* One that has round values, and is unlike those that have been tried. */
static int propose_spread_out(struct model_search *s, struct config *out)
{
	double most = -INFINITY;

	for (size_t i = 0; i < MIN(config_set_count(&s->pool), SPREAD_FROM_POOL); i++) {
		const struct config config = next_from_pool(s);
		double novelty =
			(double)differences(s->search, &config) -
			COST_OF_UNROUND_VALUE * (double)axes_count_unround(&s->model.axes, &config);

		if (novelty > most && !history_find(s->search->history, &config)) {
			most = novelty;
			*out = config;
		}
	}
	return isfinite(most) ? 1 : propose_random(s->search, out);
}

static const struct config *shortlisted(const struct shortlist *list, size_t at)
{
	return &list->configs[list->items[at].slot];
}

static bool is_shortlisted(const struct shortlist *list, size_t before, const struct config *config,
			   float improvement)
{
	while (before-- > 0 && list->items[before].improvement == improvement)
		if (config_equal(shortlisted(list, before), config))
			return true;
	return false;
}

/* The constraints come last, since the model is quicker and rejects nearly all. */
static int rate(struct model_search *s, const struct config *config)
{
	float improvement = model_improvement_bound(&s->model, config);
	struct shortlist *list = s->shortlist;
	size_t at = list->count;
	unsigned slot;
	int legal;

	while (at > 0 && list->items[at - 1].improvement < improvement)
		at--;
	if (at == SHORTLIST || is_shortlisted(list, at, config, improvement) ||
	    history_find(s->search->history, config))
		return 0;
	legal = space_contains(&s->search->space, config);
	if (legal <= 0)
		return legal;
	list->count = MIN(list->count + 1, SHORTLIST);
	slot = list->items[list->count - 1].slot;
	memmove(&list->items[at + 1], &list->items[at],
		(list->count - at - 1) * sizeof(*list->items));
	list->items[at] = (struct entry){ improvement, slot };
	list->configs[slot] = *config;
	return 0;
}

static int rate_neighbours(struct model_search *s, struct config config)
{
	const struct space *space = &s->search->space;

	for (size_t param = 0; param < space->param_count; param++) {
		uint16_t centre = config.picks[param];
		size_t first = centre - MIN(centre, MAX_NEIGHBOURS / 2);
		size_t end = MIN(first + MAX_NEIGHBOURS, space_values(space, param));

		for (size_t pick = first; pick < end; pick++) {
			config.picks[param] = (uint16_t)pick;
			if (pick != centre && rate(s, &config) < 0)
				return failure(space->err);
		}
		config.picks[param] = centre;
	}
	return 0;
}

/* Constraints often tie parameters together, so some moves must change several at once. */
static int rate_mutants(struct model_search *s, const struct config *centre)
{
	const struct axes *axes = &s->model.axes;
	struct search *search = s->search;

	for (size_t i = 0; i < MUTANTS_PER_LEADER; i++) {
		struct config config = *centre;

		for (size_t changes = 2 + i % 3; changes > 0; changes--) {
			size_t param =
				axes->items[random_below(&search->random, axes->param_count)].param;
			size_t count = space_values(&search->space, param);

			config.picks[param] =
				(uint16_t)((centre->picks[param] + 1 +
					    random_below(&search->random, count - 1)) %
					   count);
		}
		if (rate(s, &config) < 0)
			return failure(search->err);
	}
	return 0;
}

static int rate_broadly(struct model_search *s)
{
	const struct shortlist *earlier = s->shortlist;
	int status = 0;

	s->shortlist = &s->lists[earlier == s->lists];
	s->shortlist->count = 0;
	for (size_t i = 0; i < earlier->count && status == 0; i++)
		status = rate(s, shortlisted(earlier, i));
	for (size_t i = 0; i < MIN(config_set_count(&s->pool), FROM_POOL) && status == 0; i++) {
		const struct config config = next_from_pool(s);

		status = rate(s, &config);
	}
	for (size_t i = 0; i < FROM_EACH_PRIOR * s->model.prior_count && status == 0; i++) {
		const struct prior_model *prior = &s->model.priors[i / FROM_EACH_PRIOR];

		status = rate(s, &prior->best[random_below(&s->search->random, prior->best_count)]);
	}
	return status;
}

/* True if the shortlist has a better choice. Its bounds say where to stop looking. */
static bool improve_choice(struct model_search *s)
{
	const struct shortlist *list = s->shortlist;
	float before = s->choice.improvement;

	for (size_t i = 0; i < list->count && list->items[i].improvement > s->choice.improvement;
	     i++) {
		float improvement = model_improvement(&s->model, shortlisted(list, i));

		if (improvement > s->choice.improvement)
			s->choice = (struct rated_config){ *shortlisted(list, i), improvement };
	}
	return s->choice.improvement > before;
}

static int choose(struct model_search *s, const struct observation *const *ranked, size_t count,
		  struct config *out)
{
	struct search *search = s->search;

	model_fit(&s->model, search->history, ranked, count);
	if (rate_broadly(s) < 0)
		return failure(search->err);
	for (size_t i = 0; i < MIN(count, LEADERS); i++) {
		const struct config leader = history_config(search->history, ranked[i]);

		if (rate_neighbours(s, leader) < 0 || rate_mutants(s, &leader) < 0)
			return failure(search->err);
	}
	s->choice.improvement = -1;
	for (size_t climbs = 0; improve_choice(s) && climbs < CLIMBS; climbs++) {
		s->shortlist->count = MIN(s->shortlist->count, SHORTLIST / 2);
		if (rate_neighbours(s, s->choice.config) < 0)
			return failure(search->err);
	}
	*out = s->choice.config;
	return s->choice.improvement < 0 ? propose_random(search, out) : 1;
}

/* Ties go by the configs, since a resumed job has its history in another order. */
static int by_score(const void *first, const void *second, void *history)
{
	const struct observation *a = *(const struct observation *const *)first;
	const struct observation *b = *(const struct observation *const *)second;

	if (observation_score(a) != observation_score(b))
		return observation_score(a) < observation_score(b) ? -1 : 1;
	return history_compare_configs(history, a, b);
}

/* Priors can only be judged against a config that they did not choose, such as the default. */
static bool needs_spread(const struct model_search *s)
{
	const struct search *search = s->search;

	return search->history->count < FIRST_TRIALS &&
	       !(s->model.prior_count > 0 && search->space.workload->task->has_default);
}

static int propose(struct model_search *s, struct config *out)
{
	struct search *search = s->search;
	const struct history *history = search->history;
	autofree const struct observation **ranked = xcalloc(history->count + 1, sizeof(void *));
	size_t count = 0;

	if (!s->pool_is_full && grow_pool(s) < 0)
		return failure(search->err);
	if (history->count + 1 < FIRST_TRIALS && s->model.prior_count > 0 &&
	    s->taken_from_priors++ < MIN(s->model.prior_count + 1, TRIALS_FROM_PRIORS))
		return propose_from_priors(s, out);
	for (size_t i = 0; i < history->count; i++)
		if (!history->items[i].pending)
			ranked[count++] = &history->items[i];
	qsort_r(ranked, count, sizeof(void *), by_score, (void *)history);
	if (needs_spread(s))
		return propose_spread_out(s, out);
	if (count < 2 || !observation_succeeded(ranked[0]))
		return propose_random(search, out);
	return choose(s, ranked, count, out);
}

static void free_state(void *state)
{
	struct model_search *s = state;

	model_free(&s->model);
	config_set_free(&s->pool);
	free(s);
}

int propose_by_model(struct search *search, struct config *out)
{
	struct model_search *s = search->state;
	int found = 0;

	if (!s) {
		s = xcalloc(1, sizeof(*s));
		s->search = search;
		s->shortlist = s->lists;
		for (unsigned i = 0; i < SHORTLIST; i++)
			s->lists[0].items[i].slot = s->lists[1].items[i].slot = i;
		model_init(&s->model, search->space.workload, search->priors);
		search->state = s;
		search->free_state = free_state;
		found = propose_without_workspace(search, out);
	}
	return found ? found : propose(s, out);
}
