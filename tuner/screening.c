#include "tuner/screening.h"

#include <math.h>

#include "base/memory.h"
#include "base/statistics.h"
#include "tuner/regression.h"
#include "tuner/suspects.h"

#define CHANGED_SHARE 0.45 /* of the parameters that seem to do nothing, in a trial */
#define USUAL_RISK 0.4	   /* that a trial takes with changes that have never worked */
#define TRIALS_PER_BEST_GUESS 6
#define TRIALS_FROM_PRIORS 3
#define DRAWS 8 /* before it gives up on a new config */
#define TINY 1e-9
#define UNTRIED_BONUS 1e6 /* over the known values of its parameter */

#define BELIEVED 0.4 /* the certainty from which an effect counts in a best guess */
#define LEADERS 6

struct screening {
	struct search *search;
	struct changes changes;
	struct regression fit;
	struct config default_config;
	size_t proposals, guesses, taken_from_priors;
	double *costs; /* for each effect */
	bool *chosen;  /* for each change */
	size_t *order; /* of the changes, shuffled */
};

static void shuffle(struct screening *s)
{
	for (size_t i = 0; i < s->changes.count; i++) {
		size_t other = random_below(&s->search->random, i + 1);

		s->order[i] = s->order[other];
		s->order[other] = i;
	}
}

/* Thompson sampling. Where an effect was drawn as none, chance decides. */
static void draw_costs(struct screening *s, const struct suspects *suspects)
{
	const struct changes *changes = &s->changes;
	struct random *random = &s->search->random;
	double risk_left = -USUAL_RISK * log(random_uniform(random));

	for (size_t i = 0; i < changes->count + MAX_PAIRS; i++)
		s->costs[i] = s->fit.effects[i].drawn;
	for (size_t i = 0; i < changes->count; i++) {
		size_t at = s->order[i], param = changes->items[at].param;
		size_t others = changes->starts[param + 1] - changes->starts[param] - 1;

		s->costs[at] += TINY * (random_uniform(random) * (double)others - CHANGED_SHARE);
		if (changes->items[at].is_void || suspects->risks[at] > risk_left) {
			s->costs[at] = INFINITY;
		} else if (suspects->risks[at] > 0) {
			risk_left -= suspects->risks[at];
			s->costs[at] = -UNTRIED_BONUS * random_uniform(random);
		}
	}
}

static void believe_costs(struct screening *s, const struct suspects *suspects)
{
	for (size_t i = 0; i < s->changes.count + MAX_PAIRS; i++) {
		const struct effect *effect = &s->fit.effects[i];

		s->costs[i] = effect->certainty > BELIEVED ? effect->mean : 0;
	}
	for (size_t i = 0; i < s->changes.count; i++)
		s->costs[i] +=
			s->changes.items[i].is_void || suspects->risks[i] > 0 ? INFINITY : TINY;
}

/* What is too small to show, or helps only with others, may still be what the leaders share. */
static void follow_leaders(struct screening *s)
{
	const struct history *history = s->search->history;
	const struct observation *ranked[LEADERS];
	size_t count = history_leaders(history, ranked, ARRAY_SIZE(ranked));
	autofree size_t *votes = xcalloc(s->changes.count, sizeof(*votes));

	for (size_t i = 0; i < count; i++) {
		const struct config leader = history_config(history, ranked[i]);

		for (size_t at = 0; at < s->changes.count; at++) {
			const struct change *change = &s->changes.items[at];
			uint16_t pick = leader.picks[change->param];

			votes[at] += change->first <= pick && pick < change->end;
		}
	}
	for (size_t at = 0; at < s->changes.count; at++)
		if (votes[at] + 1 >= LEADERS && s->costs[at] == TINY)
			s->costs[at] = -TINY;
}

/* The more failures a pair has had, the more rarely it is tried again. */
static void avoid_conflicts(struct screening *s, const struct suspects *suspects)
{
	for (size_t i = 0; i < suspects->conflict_count; i++) {
		const struct conflict *conflict = &suspects->conflicts[i];
		size_t a = conflict->changes[0], b = conflict->changes[1];

		if (s->chosen[a] && s->chosen[b] &&
		    random_uniform(&s->search->random) > pow(0.25, (double)conflict->failures))
			s->chosen[s->costs[a] > s->costs[b] ? a : b] = false;
	}
}

static void apply(struct screening *s, const struct change *change, bool explores,
		  struct config *config)
{
	struct random *random = &s->search->random;

	config->picks[change->param] = change->best_pick;
	if (explores && (random_below(random, 2) || row_set_count(&change->rows) < 2))
		config->picks[change->param] =
			(uint16_t)(change->first +
				   random_below(random, (uint64_t)(change->end - change->first)));
}

/* If the chosen changes break a constraint, it makes those that do not, one by one. */
static int make_config(struct screening *s, bool explores, struct config *out)
{
	const struct changes *changes = &s->changes;
	struct config wanted = changes->base;
	int legal;

	for (size_t i = 0; i < changes->count; i++)
		if (s->chosen[i])
			apply(s, &changes->items[i], explores, &wanted);
	legal = space_contains(&s->search->space, &wanted);
	*out = legal ? wanted : changes->base;
	/* Twice, since one change may need another. */
	for (size_t i = 0; i < 2 * changes->count && legal == 0; i++) {
		size_t at = s->order[i % changes->count], param = changes->items[at].param;

		if (!s->chosen[at] || out->picks[param] == wanted.picks[param])
			continue;
		out->picks[param] = wanted.picks[param];
		legal = space_contains(&s->search->space, out);
		if (legal == 0)
			out->picks[param] = changes->base.picks[param];
		legal = MIN(legal, 0);
	}
	return MIN(legal, 0);
}

/* 1 if the cheapest config is new. */
static int choose(struct screening *s, const struct suspects *suspects, bool explores,
		  struct config *out)
{
	regression_minimise(&s->fit, &s->changes, s->costs, s->chosen);
	avoid_conflicts(s, suspects);
	if (make_config(s, explores, out) < 0)
		return failure(s->search->err);
	return !history_find(s->search->history, out);
}

static int explore(struct screening *s, const struct suspects *suspects, struct config *out)
{
	int found = 0;

	for (size_t i = 0; i < DRAWS && found == 0; i++) {
		shuffle(s);
		draw_costs(s, suspects);
		found = choose(s, suspects, true, out);
	}
	return found;
}

/* A strict guess and a generous one take turns. The last two trials of a job are one of each. */
static int guess_best(struct screening *s, const struct suspects *suspects, struct config *out)
{
	struct favourites *favourites = &s->search->favourites;
	size_t kind = s->guesses++ % MAX_FAVOURITES;
	int found;

	shuffle(s);
	believe_costs(s, suspects);
	if (kind > 0)
		follow_leaders(s);
	found = choose(s, suspects, false, out);
	favourites->configs[kind] = *out;
	favourites->count = MAX(favourites->count, kind + 1);
	return found;
}

static int take_if_new(struct search *search, const struct config *config, struct config *out)
{
	*out = *config;
	return history_find(search->history, out) ? 0 : space_contains(&search->space, out);
}

static int propose_from_priors(struct screening *s, struct config *out)
{
	const struct priors *priors = s->search->priors;
	int found = 0;

	while (priors && found == 0 &&
	       s->taken_from_priors < MIN(priors->count, TRIALS_FROM_PRIORS)) {
		const struct prior *prior = &priors->items[s->taken_from_priors++];
		struct config config;
		size_t best = 0;

		for (size_t i = 1; i < config_set_count(&prior->configs); i++)
			if (prior->speeds[i] > prior->speeds[best])
				best = i;
		config = config_set_get(&prior->configs, best);
		found = take_if_new(s->search, &config, out);
	}
	return found;
}

/* The default, or if that does not work, the first config that did. False if none has. */
static bool find_base(const struct screening *s, struct config *out)
{
	const struct history *history = s->search->history;

	*out = s->default_config;
	if (observation_succeeded(history_find(history, out)))
		return true;
	for (size_t i = 0; i < history->count; i++)
		if (observation_succeeded(&history->items[i])) {
			*out = history_config(history, &history->items[i]);
			return true;
		}
	return false;
}

static int propose(struct screening *s, struct config *out)
{
	struct search *search = s->search;
	CLEANUP(suspects_free) struct suspects suspects = { 0 };
	struct config base;
	int found = take_if_new(search, &s->default_config, out);

	if (found == 0)
		found = propose_from_priors(s, out);
	if (found != 0 || !find_base(s, &base))
		return found != 0 ? found : propose_random(search, out);
	changes_read(&s->changes, &search->space, search->history, &base);
	if (row_set_count(&s->changes.successes) == 0)
		return propose_random(search, out);
	regression_fit(&s->fit, &s->changes, &search->random);
	suspects_find(&suspects, &s->changes);
	if (++s->proposals % TRIALS_PER_BEST_GUESS == 0 ||
	    (search->trials_left > 0 && search->trials_left <= MAX_FAVOURITES))
		found = guess_best(s, &suspects, out);
	if (found == 0)
		found = explore(s, &suspects, out);
	return found != 0 ? found : propose_random(search, out);
}

static void free_state(void *state)
{
	struct screening *s = state;

	regression_free(&s->fit);
	changes_free(&s->changes);
	free(s->costs);
	free(s->chosen);
	free(s->order);
	free(s);
}

/* Without a default, each parameter's first value stands in for it. */
static struct screening *screening_new(struct search *search)
{
	struct screening *s = xcalloc(1, sizeof(*s));
	struct error ignored;

	s->search = search;
	changes_init(&s->changes, &search->space);
	regression_init(&s->fit, &s->changes);
	s->costs = xcalloc(s->changes.count + MAX_PAIRS, sizeof(*s->costs));
	s->chosen = xcalloc(s->changes.count, sizeof(*s->chosen));
	s->order = xcalloc(s->changes.count, sizeof(*s->order));
	if (filter_default(&search->space.filter, search->space.workload, &s->default_config,
			   &ignored) < 0)
		s->default_config = (struct config){ 0 };
	return s;
}

int propose_by_screening(struct search *search, struct config *out)
{
	if (!search->state) {
		search->state = screening_new(search);
		search->free_state = free_state;
	}
	return propose(search->state, out);
}
