#include "store/lookup/choose.h"

#include <math.h>

#include "store/lookup/candidate.h"
#include "store/lookup/consensus.h"
#include "store/lookup/nearest.h"
#include "store/lookup/review.h"
#include "store/lookup/trace.h"
#include "store/lookup/usable.h"

void lookup_free(struct lookup *lookup)
{
	workload_free(lookup->workload);
	reviews_free(lookup);
	nearby_list_free(&lookup->checks);
	pyjson_free(&lookup->scanner);
	free(lookup->first_skip);
	free(lookup->candidates);
}

static int by_origin(const struct candidate *a, const struct candidate *b)
{
	int order = memcmp(&a->timed_on->id, &b->timed_on->id, sizeof(struct digest));

	return order != 0 ? order : strcmp(a->shape, b->shape);
}

/* Those whose scores can be compared end up side by side. */
static int by_preference(const void *a, const void *b)
{
	int order = candidate_compare(a, b);

	return order != 0 ? order : by_origin(a, b);
}

static int by_distance(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return (a->distance > b->distance) - (a->distance < b->distance);
}

/* Times of different machines cannot be compared, but how near each is to its own best can. */
static double rating(const struct candidate *peers, size_t count, size_t own)
{
	double best = peers[own].best_score;
	size_t i = own;

	while (i > 0 && by_origin(&peers[i - 1], &peers[own]) == 0)
		i--;
	for (; i < count && by_origin(&peers[i], &peers[own]) == 0; i++)
		if (peers[i].best_score > 0)
			best = fmin(best, peers[i].best_score);
	return peers[own].rank.score / best;
}

/* The last one tuned here wins, and else the first by name, whatever the order of imports. */
static bool wins_tie(const struct candidate *a, const struct candidate *b)
{
	int order = strcmp(a->machine->setup.target, b->machine->setup.target);

	if ((a->batch.id == NO_BATCH) != (b->batch.id == NO_BATCH))
		return a->batch.id == NO_BATCH;
	if (order == 0)
		order = -strcmp(a->shape, b->shape);
	if (order == 0 && a->batch.id == NO_BATCH)
		return a->header.stamp > b->header.stamp;
	if (order == 0)
		order = strcmp(a->batch.is_package ? a->batch.name : "",
			       b->batch.is_package ? b->batch.name : "");
	return order != 0 ? order < 0 : a->batch.id < b->batch.id;
}

static int examine(struct lookup *lookup, struct candidate *candidate)
{
	if (candidate_examine(lookup, candidate) < 0)
		return failure(lookup->txn->err);
	return note_candidate(lookup, candidate,
			      candidate->rank.config ? "usable" : "it has no usable config");
}

/* Among @count candidates that are preferred alike. */
static int choose_by_score(struct lookup *lookup, struct candidate *peers, size_t count,
			   const struct candidate **winner)
{
	double best = INFINITY;

	for (size_t i = 0; i < count; i++)
		if (examine(lookup, &peers[i]) < 0)
			return failure(lookup->txn->err);
	for (size_t i = 0; i < count; i++) {
		double own = peers[i].rank.config ? rating(peers, count, i) : NAN;

		if (own < best || (own == best && *winner && wins_tie(&peers[i], *winner))) {
			best = own;
			*winner = &peers[i];
		}
	}
	return 0;
}

/* An explanation shows the best config of each donor, whatever the preferences. */
static int note_less_preferred(struct lookup *lookup, struct candidate *candidate,
			       const struct candidate *first, const struct donors *donors)
{
	for (size_t i = 0; i < donors->count; i++)
		if (donors->items[i].listed == candidate)
			return examine(lookup, candidate);
	return note_outranked(lookup, candidate, first);
}

/* Among @count candidates that are as near as each other. */
static int choose_by_preference(struct lookup *lookup, struct candidate *all, size_t count,
				const struct candidate **winner)
{
	struct donors donors;
	size_t end = 0;

	candidates_join_machines(lookup->query, all, count);
	if (count > 1)
		qsort(all, count, sizeof(*all), by_preference);
	for (size_t start = 0; start < count && !*winner; start = end) {
		while (end < count && candidate_compare(&all[start], &all[end]) == 0)
			end++;
		if (choose_by_score(lookup, all + start, end - start, winner) < 0)
			return failure(lookup->txn->err);
	}
	if (!*winner)
		return 0;
	if (donors_gather(lookup, all, count, *winner, &donors) < 0)
		return failure(lookup->txn->err);
	for (; lookup->trace && end < count; end++)
		if (note_less_preferred(lookup, &all[end], *winner, &donors) < 0)
			return failure(lookup->txn->err);
	return donors.count > 0 ? consensus_choose(lookup, &donors, winner) : 0;
}

static int choose_by_distance(struct lookup *lookup, const struct candidate **winner)
{
	struct candidate *all = lookup->candidates;
	size_t end = 0;

	if (lookup->count > 1)
		qsort(all, lookup->count, sizeof(*all), by_distance);
	for (size_t start = 0; start < lookup->count && !*winner; start = end) {
		while (end < lookup->count &&
		       all[end].distance <= all[start].distance * RATIO_SLACK)
			end++;
		if (choose_by_preference(lookup, all + start, end - start, winner) < 0)
			return failure(lookup->txn->err);
	}
	return 0;
}

/* The nearest shape nearly always answers. If it does not, the others are read once. */
static int try_level(struct lookup *lookup, const struct candidate **winner)
{
	if (gather_nearest(lookup) < 0 ||
	    choose_by_preference(lookup, lookup->candidates, lookup->count, winner) < 0)
		return failure(lookup->txn->err);
	if (*winner || lookup->count == 0)
		return 0;
	return gather_rest(lookup) < 0 ? failure(lookup->txn->err)
				       : choose_by_distance(lookup, winner);
}

int lookup_choose(struct lookup *lookup, const struct candidate **winner)
{
	const struct query *query = lookup->query;

	*winner = NULL;
	lookup->level_count = levels_of(query->target, lookup->levels);
	if (query->tvm)
		lookup->shape_key.family = query->tvm->family;
	else
		lookup->shape_key = shape_key_of(query->shape);
	for (size_t i = 0; i < lookup->level_count && !*winner; i++) {
		lookup->level = &lookup->levels[i];
		note_level(lookup);
		if (!query->range && try_level(lookup, winner) < 0)
			return failure(lookup->txn->err);
	}
	return *winner != NULL;
}
