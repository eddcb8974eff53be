#include "tuner/model_search.h"

#include <math.h>

#include "base/memory.h"
#include "tuner/first_trials.h"

#define FIRST_TRIALS 8
#define TRIALS_FROM_PRIORS 5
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

/* Best first, by the quick upper bound on their improvement. */
struct shortlist {
	struct rated_config items[SHORTLIST];
	size_t count;
};

struct model_search {
	struct search *search;
	struct model model;
	struct config_pool pool;
	size_t taken_from_priors;
	struct shortlist shortlist, earlier;
	struct rated_config choice; /* its improvement is negative while there is none */
};

static bool is_shortlisted(const struct shortlist *list, size_t before,
			   const struct rated_config *rated)
{
	while (before-- > 0 && list->items[before].improvement == rated->improvement)
		if (config_equal(&list->items[before].config, &rated->config))
			return true;
	return false;
}

/* The constraints come last, since the model is quicker and rejects nearly all. */
static int rate(struct model_search *s, const struct config *config)
{
	const struct rated_config rated = { *config, model_improvement_bound(&s->model, config) };
	struct shortlist *list = &s->shortlist;
	size_t at = list->count;
	int legal;

	while (at > 0 && list->items[at - 1].improvement < rated.improvement)
		at--;
	if (at == SHORTLIST || is_shortlisted(list, at, &rated) ||
	    history_find(s->search->history, config))
		return 0;
	legal = space_contains(&s->search->space, config);
	if (legal <= 0)
		return legal;
	list->count = MIN(list->count + 1, SHORTLIST);
	memmove(&list->items[at + 1], &list->items[at], (list->count - at - 1) * sizeof(rated));
	list->items[at] = rated;
	return 0;
}

static int rate_neighbours(struct model_search *s, struct config centre)
{
	const struct space *space = &s->search->space;

	for (size_t param = 0; param < space->param_count; param++) {
		size_t first = centre.picks[param] - MIN(centre.picks[param], MAX_NEIGHBOURS / 2);
		size_t end = MIN(first + MAX_NEIGHBOURS, space_values(space, param));
		struct config config = centre;

		for (size_t pick = first; pick < end; pick++) {
			config.picks[param] = (uint16_t)pick;
			if (pick != centre.picks[param] && rate(s, &config) < 0)
				return failure(space->err);
		}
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
	int status = 0;

	s->earlier = s->shortlist;
	s->shortlist.count = 0;
	for (size_t i = 0; i < s->earlier.count && status == 0; i++)
		status = rate(s, &s->earlier.items[i].config);
	for (size_t i = 0; i < MIN(config_set_count(&s->pool.configs), FROM_POOL) && status == 0;
	     i++)
		status = rate(s, config_pool_next(&s->pool));
	for (size_t i = 0; i < FROM_EACH_PRIOR * s->model.prior_count && status == 0; i++) {
		const struct prior_model *prior = &s->model.priors[i / FROM_EACH_PRIOR];

		status = rate(s, prior->best[random_below(&s->search->random, prior->best_count)]);
	}
	return status;
}

/* True if the shortlist has a better choice. Its bounds say where to stop looking. */
static bool improve_choice(struct model_search *s)
{
	const struct shortlist *list = &s->shortlist;
	float before = s->choice.improvement;

	for (size_t i = 0; i < list->count && list->items[i].improvement > s->choice.improvement;
	     i++) {
		float improvement = model_improvement(&s->model, &list->items[i].config);

		if (improvement > s->choice.improvement)
			s->choice = (struct rated_config){ list->items[i].config, improvement };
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
	for (size_t i = 0; i < MIN(count, LEADERS); i++)
		if (rate_neighbours(s, ranked[i]->config) < 0 ||
		    rate_mutants(s, &ranked[i]->config) < 0)
			return failure(search->err);
	s->choice.improvement = -1;
	for (size_t climbs = 0; improve_choice(s) && climbs < CLIMBS; climbs++) {
		s->shortlist.count = MIN(s->shortlist.count, SHORTLIST / 2);
		if (rate_neighbours(s, s->choice.config) < 0)
			return failure(search->err);
	}
	*out = s->choice.config;
	return s->choice.improvement < 0 ? propose_random(search, out) : 1;
}

static int by_score(const void *first, const void *second)
{
	const struct observation *a = *(const struct observation *const *)first;
	const struct observation *b = *(const struct observation *const *)second;

	if (observation_score(a) != observation_score(b))
		return observation_score(a) < observation_score(b) ? -1 : 1;
	return memcmp(&a->config, &b->config, sizeof(a->config));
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

	if (config_pool_grow(&s->pool, &search->space, &search->random) < 0)
		return failure(search->err);
	if (history->count + 1 < FIRST_TRIALS && s->model.prior_count > 0 &&
	    s->taken_from_priors++ < MIN(s->model.prior_count + 1, TRIALS_FROM_PRIORS))
		return propose_from_priors(search, &s->model, &s->pool, out);
	for (size_t i = 0; i < history->count; i++)
		if (!history->items[i].pending)
			ranked[count++] = &history->items[i];
	qsort(ranked, count, sizeof(void *), by_score);
	if (needs_spread(s))
		return propose_spread_out(search, &s->model, &s->pool, out);
	if (count < 2 || !observation_succeeded(ranked[0]))
		return propose_random(search, out);
	return choose(s, ranked, count, out);
}

static void free_state(void *state)
{
	struct model_search *s = state;

	model_free(&s->model);
	config_set_free(&s->pool.configs);
	free(s);
}

int propose_by_model(struct search *search, struct config *out)
{
	struct model_search *s = search->state;
	int found = 0;

	if (!s) {
		s = xcalloc(1, sizeof(*s));
		s->search = search;
		model_init(&s->model, search->space.workload, search->priors);
		search->state = s;
		search->free_state = free_state;
		found = propose_without_workspace(search, out);
	}
	return found ? found : propose(s, out);
}
