/*
 * The "auto" strategy: fit a Gaussian process to the ranks of the trials so far, and propose the
 * config with the highest expected improvement. Ranks, not times, so that failures and very slow
 * configs cannot drown the differences among the good ones.
 */
#include <math.h>

#include "tuner/gaussian.h"
#include "tuner/strategy.h"

#define RANDOM_STARTS 8
#define MAX_PENDING 32
#define MAX_RANKED (GAUSSIAN_MAX_POINTS - MAX_PENDING)
#define RANDOM_CANDIDATES 600
#define DRAWS_PER_CANDIDATE 200
#define LEADERS 4
#define MUTANTS_PER_LEADER 200
#define CLIMBS 2
#define MAX_NEIGHBOURS 24

struct chooser {
	struct search *search;
	struct gaussian *model;
	double best_value;
	struct config choice;
	double promise; /* of the choice; negative while there is none */
};

static int by_score(const void *first, const void *second)
{
	const struct observation *a = *(const struct observation *const *)first;
	const struct observation *b = *(const struct observation *const *)second;
	double a_score = a->status == TRIAL_OK ? a->score : INFINITY;
	double b_score = b->status == TRIAL_OK ? b->score : INFINITY;

	if (a_score != b_score)
		return a_score < b_score ? -1 : 1;
	return memcmp(&a->config, &b->config, sizeof(a->config));
}

/* The squared share of trials that a rank beats, with mean 0 and variance 1, and lower better. */
static double rank_value(size_t rank, size_t count)
{
	double beaten = 1 - (double)rank / (double)count;

	return (1.0 / 3 - beaten * beaten) / sqrt(4.0 / 45);
}

/* Of a long history, the model gets the best and an even sample of the rest. */
static void add_ranked(struct chooser *chooser, const struct observation **ranked, size_t count)
{
	size_t used = MIN(count, MAX_RANKED), top = used / 2;

	for (size_t i = 0; i < used; i++) {
		const struct observation *item =
			ranked[i < top ? i : top + (i - top) * (count - top) / (used - top)];

		gaussian_add(chooser->model, &item->config,
			     rank_value(item->status == TRIAL_OK ? i : used, used));
	}
	chooser->best_value = rank_value(0, used);
}

/* Pending configs are assumed to turn out as predicted, which sends the next one elsewhere. */
static void add_pending(struct chooser *chooser)
{
	const struct history *history = chooser->search->history;
	double mean, deviation;

	for (size_t i = 0, added = 0; i < history->count && added < MAX_PENDING; i++) {
		if (!history->items[i].pending)
			continue;
		gaussian_predict(chooser->model, &history->items[i].config, &mean, &deviation);
		gaussian_add(chooser->model, &history->items[i].config, mean);
		added++;
	}
}

static void weigh(struct chooser *chooser, const struct config *config)
{
	double mean, deviation, z, promise;

	if (history_find(chooser->search->history, config))
		return;
	gaussian_predict(chooser->model, config, &mean, &deviation);
	z = (chooser->best_value - mean) / deviation;
	promise = deviation * (z * erfc(-z * M_SQRT1_2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
	if (promise > chooser->promise) {
		chooser->promise = promise;
		chooser->choice = *config;
	}
}

static int weigh_if_legal(struct chooser *chooser, const struct config *config)
{
	int legal = space_contains(&chooser->search->space, config);

	if (legal > 0)
		weigh(chooser, config);
	return legal;
}

static int weigh_neighbours(struct chooser *chooser, struct config centre)
{
	const struct space *space = &chooser->search->space;

	for (size_t param = 0; param < space->param_count; param++) {
		size_t first = centre.picks[param] - MIN(centre.picks[param], MAX_NEIGHBOURS / 2);
		size_t end = MIN(first + MAX_NEIGHBOURS, space_values(space, param));
		struct config config = centre;

		for (size_t pick = first; pick < end; pick++) {
			config.picks[param] = (uint16_t)pick;
			if (weigh_if_legal(chooser, &config) < 0)
				return failure(space->err);
		}
	}
	return 0;
}

/* Constraints often tie parameters together, so some moves must change several at once. */
static int weigh_mutants(struct chooser *chooser, const struct config *centre)
{
	struct search *search = chooser->search;

	for (size_t i = 0; i < MUTANTS_PER_LEADER; i++) {
		struct config config = *centre;

		for (size_t changes = 2 + i % 3; changes > 0; changes--) {
			size_t param = random_below(&search->random, search->space.param_count);

			config.picks[param] = (uint16_t)random_below(
				&search->random, space_values(&search->space, param));
		}
		if (weigh_if_legal(chooser, &config) < 0)
			return failure(search->err);
	}
	return 0;
}

static int choose(struct chooser *chooser, const struct observation **ranked, size_t count)
{
	struct search *search = chooser->search;

	for (size_t i = 0; i < RANDOM_CANDIDATES; i++) {
		struct config config;
		int found =
			space_draw(&search->space, &search->random, DRAWS_PER_CANDIDATE, &config);

		if (found < 0)
			return found;
		if (found)
			weigh(chooser, &config);
	}
	for (size_t i = 0; i < MIN(count, LEADERS); i++)
		if (weigh_neighbours(chooser, ranked[i]->config) < 0 ||
		    weigh_mutants(chooser, &ranked[i]->config) < 0)
			return failure(search->err);
	for (size_t i = 0; i < CLIMBS && chooser->promise >= 0; i++)
		if (weigh_neighbours(chooser, chooser->choice) < 0)
			return failure(search->err);
	return 0;
}

int propose_by_model(struct search *search, struct config *out)
{
	const struct history *history = search->history;
	autofree const struct observation **ranked = calloc(history->count + 1, sizeof(void *));
	autofree struct gaussian *model = gaussian_new(search->space.workload);
	struct chooser chooser = { .search = search, .model = model, .promise = -1 };
	size_t count = 0;

	if (!ranked || !model)
		return fail_memory(search->err);
	for (size_t i = 0; i < history->count; i++)
		if (!history->items[i].pending)
			ranked[count++] = &history->items[i];
	qsort(ranked, count, sizeof(void *), by_score);
	if (count < RANDOM_STARTS || ranked[0]->status != TRIAL_OK)
		return propose_random(search, out);

	add_ranked(&chooser, ranked, count);
	add_pending(&chooser);
	if (choose(&chooser, ranked, count) < 0)
		return failure(search->err);
	if (chooser.promise < 0)
		return propose_random(search, out);
	*out = chooser.choice;
	return 1;
}

void search_release(struct search *search)
{
	free(search->model);
}
