/*
 * The "auto" strategy: after an opening, propose the config of which the model expects most. No
 * step can weigh them all, so each takes a part of the pool, the surroundings of the leaders, and
 * the most promising of the step before.
 */
#include <math.h>

#include "tuner/opening.h"

#define OPENING_TRIALS 8
#define ADVISED_TRIALS 5
#define FROM_POOL 1500
#define FROM_ADVISER 4
#define SHORTLIST 128
#define LEADERS 4
#define MUTANTS_PER_LEADER 100
#define MAX_NEIGHBOURS 24
#define CLIMBS 3

struct prospect {
	struct config config;
	float promise;
};

/* Most promising first, by the quick bound. */
struct shortlist {
	struct prospect items[SHORTLIST];
	size_t count;
};

struct prospector {
	struct search *search;
	struct model model;
	struct pool pool;
	size_t advised;
	struct shortlist shortlist, earlier;
	struct prospect choice; /* its promise is negative while there is none */
};

static bool is_shortlisted(const struct shortlist *list, size_t before,
			   const struct prospect *prospect)
{
	while (before-- > 0 && list->items[before].promise == prospect->promise)
		if (config_equal(&list->items[before].config, &prospect->config))
			return true;
	return false;
}

/* The constraints come last, since the model is quicker and turns nearly all away. */
static int weigh(struct prospector *p, const struct config *config)
{
	const struct prospect prospect = { *config, model_promise_at_most(&p->model, config) };
	struct shortlist *list = &p->shortlist;
	size_t at = list->count;
	int legal;

	while (at > 0 && list->items[at - 1].promise < prospect.promise)
		at--;
	if (at == SHORTLIST || is_shortlisted(list, at, &prospect) ||
	    history_find(p->search->history, config))
		return 0;
	legal = space_contains(&p->search->space, config);
	if (legal <= 0)
		return legal;
	list->count = MIN(list->count + 1, SHORTLIST);
	memmove(&list->items[at + 1], &list->items[at], (list->count - at - 1) * sizeof(prospect));
	list->items[at] = prospect;
	return 0;
}

static int weigh_neighbours(struct prospector *p, struct config centre)
{
	const struct space *space = &p->search->space;

	for (size_t param = 0; param < space->param_count; param++) {
		size_t first = centre.picks[param] - MIN(centre.picks[param], MAX_NEIGHBOURS / 2);
		size_t end = MIN(first + MAX_NEIGHBOURS, space_values(space, param));
		struct config config = centre;

		for (size_t pick = first; pick < end; pick++) {
			config.picks[param] = (uint16_t)pick;
			if (pick != centre.picks[param] && weigh(p, &config) < 0)
				return failure(space->err);
		}
	}
	return 0;
}

/* Constraints often tie parameters together, so some moves must change several at once. */
static int weigh_mutants(struct prospector *p, const struct config *centre)
{
	const struct axes *axes = &p->model.axes;
	struct search *search = p->search;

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
		if (weigh(p, &config) < 0)
			return failure(search->err);
	}
	return 0;
}

static int weigh_far_and_wide(struct prospector *p)
{
	int status = 0;

	p->earlier = p->shortlist;
	p->shortlist.count = 0;
	for (size_t i = 0; i < p->earlier.count && status == 0; i++)
		status = weigh(p, &p->earlier.items[i].config);
	for (size_t i = 0; i < MIN(p->pool.configs.count, FROM_POOL) && status == 0; i++)
		status = weigh(p, pool_next(&p->pool));
	for (size_t i = 0; i < FROM_ADVISER * p->model.adviser_count && status == 0; i++) {
		const struct adviser *adviser = &p->model.advisers[i / FROM_ADVISER];

		status = weigh(p, adviser->favourites[random_below(&p->search->random,
								   adviser->favourite_count)]);
	}
	return status;
}

/* True if the shortlist has a better choice. Its bounds say where to stop looking. */
static bool improve_choice(struct prospector *p)
{
	const struct shortlist *list = &p->shortlist;
	float before = p->choice.promise;

	for (size_t i = 0; i < list->count && list->items[i].promise > p->choice.promise; i++) {
		float promise = model_promise(&p->model, &list->items[i].config);

		if (promise > p->choice.promise)
			p->choice = (struct prospect){ list->items[i].config, promise };
	}
	return p->choice.promise > before;
}

static int choose(struct prospector *p, const struct observation *const *ranked, size_t count,
		  struct config *out)
{
	struct search *search = p->search;

	model_fit(&p->model, search->history, ranked, count);
	if (weigh_far_and_wide(p) < 0)
		return failure(search->err);
	for (size_t i = 0; i < MIN(count, LEADERS); i++)
		if (weigh_neighbours(p, ranked[i]->config) < 0 ||
		    weigh_mutants(p, &ranked[i]->config) < 0)
			return failure(search->err);
	p->choice.promise = -1;
	for (size_t climbs = 0; improve_choice(p) && climbs < CLIMBS; climbs++) {
		p->shortlist.count = MIN(p->shortlist.count, SHORTLIST / 2);
		if (weigh_neighbours(p, p->choice.config) < 0)
			return failure(search->err);
	}
	*out = p->choice.config;
	return p->choice.promise < 0 ? propose_random(search, out) : 1;
}

static int by_score(const void *first, const void *second)
{
	const struct observation *a = *(const struct observation *const *)first;
	const struct observation *b = *(const struct observation *const *)second;

	if (observation_score(a) != observation_score(b))
		return observation_score(a) < observation_score(b) ? -1 : 1;
	return memcmp(&a->config, &b->config, sizeof(a->config));
}

/* Advice needs something unlike it to be judged against, and a default will do. */
static bool needs_spread(const struct prospector *p)
{
	const struct search *search = p->search;

	return search->history->count < OPENING_TRIALS &&
	       !(p->model.adviser_count > 0 && search->space.workload->task->has_default);
}

static int propose(struct prospector *p, struct config *out)
{
	struct search *search = p->search;
	const struct history *history = search->history;
	autofree const struct observation **ranked = calloc(history->count + 1, sizeof(void *));
	size_t count = 0;

	if (!ranked)
		return fail_memory(search->err);
	if (pool_grow(&p->pool, &search->space, &search->random) < 0)
		return failure(search->err);
	if (history->count + 1 < OPENING_TRIALS && p->model.adviser_count > 0 &&
	    p->advised++ < MIN(p->model.adviser_count + 1, ADVISED_TRIALS))
		return opening_advised(search, &p->model, &p->pool, out);
	for (size_t i = 0; i < history->count; i++)
		if (!history->items[i].pending)
			ranked[count++] = &history->items[i];
	qsort(ranked, count, sizeof(void *), by_score);
	if (needs_spread(p))
		return opening_spread(search, &p->model, &p->pool, out);
	if (count < 2 || !observation_succeeded(ranked[0]))
		return propose_random(search, out);
	return choose(p, ranked, count, out);
}

int propose_by_model(struct search *search, struct config *out)
{
	int found = 0;

	if (!search->prospector) {
		search->prospector = calloc(1, sizeof(*search->prospector));
		if (!search->prospector)
			return fail_memory(search->err);
		search->prospector->search = search;
		if (model_init(&search->prospector->model, search->space.workload, search->priors,
			       search->err) < 0) {
			search_release(search);
			return failure(search->err);
		}
		found = opening_lean(search, out);
	}
	return found ? found : propose(search->prospector, out);
}

void search_release(struct search *search)
{
	if (!search->prospector)
		return;
	model_free(&search->prospector->model);
	config_set_free(&search->prospector->pool.configs);
	free(STEAL(search->prospector));
}
