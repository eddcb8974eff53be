/* Goes through the levels, and at each through the shapes, nearest first, until one answers. */
#include <math.h>

#include "store/lookup/review.h"

void search_free(struct search *search)
{
	workload_free(search->workload);
	reviews_free(search);
	nearby_list_free(&search->checks);
	pyjson_free(&search->scanner);
	json_decref(search->skipped);
	free(search->candidates);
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

/*
 * What was tuned here last, or else by name: never by the order of imports from different machines.
 */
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

/* Among @count candidates that are preferred alike. */
static int choose(struct search *search, struct candidate *peers, size_t count,
		  const struct candidate **winner)
{
	double best = INFINITY;

	for (size_t i = 0; i < count; i++)
		if (candidate_examine(search, &peers[i]) < 0 ||
		    note_candidate(search, &peers[i],
				   peers[i].rank.config ? "usable" : "it has no usable config") < 0)
			return failure(search->txn->err);
	for (size_t i = 0; i < count; i++) {
		double own = peers[i].rank.config ? rating(peers, count, i) : NAN;

		if (own < best || (own == best && *winner && wins_tie(&peers[i], *winner))) {
			best = own;
			*winner = &peers[i];
		}
	}
	return 0;
}

/* Among @count candidates that are as near as each other. */
static int choose_by_preference(struct search *search, struct candidate *all, size_t count,
				const struct candidate **winner)
{
	size_t end = 0;

	candidates_join_machines(search->query, all, count);
	if (count > 1)
		qsort(all, count, sizeof(*all), by_preference);
	for (size_t start = 0; start < count && !*winner; start = end) {
		while (end < count && candidate_compare(&all[start], &all[end]) == 0)
			end++;
		if (choose(search, all + start, end - start, winner) < 0)
			return failure(search->txn->err);
	}
	for (; *winner && end < count; end++)
		if (note_outranked(search, &all[end], *winner) < 0)
			return failure(search->txn->err);
	return 0;
}

static int choose_by_distance(struct search *search, const struct candidate **winner)
{
	struct candidate *all = search->candidates;
	size_t end = 0;

	if (search->count > 1)
		qsort(all, search->count, sizeof(*all), by_distance);
	for (size_t start = 0; start < search->count && !*winner; start = end) {
		while (end < search->count &&
		       all[end].distance <= all[start].distance * RATIO_SLACK)
			end++;
		if (choose_by_preference(search, all + start, end - start, winner) < 0)
			return failure(search->txn->err);
	}
	return 0;
}

/* The nearest shape nearly always answers. If it does not, the others are read once. */
static int try_level(struct search *search, const struct candidate **winner)
{
	if (gather_nearest(search) < 0 ||
	    choose_by_preference(search, search->candidates, search->count, winner) < 0)
		return failure(search->txn->err);
	if (*winner || search->count == 0)
		return 0;
	return gather_rest(search) < 0 ? failure(search->txn->err)
				       : choose_by_distance(search, winner);
}

int search_run(struct search *search, struct level levels[MAX_LEVELS], json_t *trace,
	       const struct candidate **winner)
{
	const struct query *query = search->query;
	size_t count = levels_of(query->target, levels);

	*winner = NULL;
	search->levels = levels;
	if (query->tvm)
		search->place.family = query->tvm->family;
	else if (place_of_shape(query->shape, &search->place, search->txn->err) < 0)
		return failure(search->txn->err);
	for (size_t i = 0; i < count && !*winner; i++) {
		search->level = &levels[i];
		if ((trace && note_level(search, trace) < 0) || try_level(search, winner) < 0)
			return failure(search->txn->err);
	}
	return *winner != NULL;
}

static int add_default(const struct search *search, enum match required, struct text *text)
{
	const struct query *query = search->query;
	const char *skipped = search->first_skip.kind ? search->first_skip.message : NULL;
	struct error *err = search->txn->err;

	if (query->tvm)
		return fail(err, ERR_NO_ANSWER, "there is no usable record of this workload%s%s",
			    skipped ? ": " : "", skipped ? skipped : "");
	if (answer_require(&(struct answer){ .match = MATCH_DEFAULT }, required, err) == 0)
		return text_add_checked_default(search, text);
	if (skipped) {
		const struct error unmet = *err;

		error_set(err, unmet.kind, "%s; one was skipped: %s", unmet.message, skipped);
	}
	return failure(err);
}

int lookup_answer(struct txn *txn, const struct query *query, enum match required,
		  struct text *text, bool *is_exact)
{
	CLEANUP(search_free) struct search search = { .txn = txn, .query = query };
	const struct candidate *winner;
	struct level levels[MAX_LEVELS];
	const struct setup *setup;
	autotext config = { 0 };
	autotext traits = { 0 };
	struct answer answer;

	*is_exact = false;
	if (search_run(&search, levels, NULL, &winner) < 0)
		return failure(txn->err);
	if (!winner)
		return add_default(&search, required, text);
	if (query->shape && (winner->batch.id != NO_BATCH || !winner->rank.traits) &&
	    candidate_spell(&search, winner, &config, &traits) < 0)
		return failure(txn->err);
	setup = &winner->machine->setup;
	answer = (struct answer){
		.config = config.data ? config.data : winner->rank.config,
		.match = search.level->match,
		.exact_shape = winner->distance == 1,
		.stale = winner->stale,
		.timing = winner->rank.timing,
		.traits = config.data ? traits.data : winner->rank.traits,
		.skipped = search.first_skip.kind ? search.first_skip.message : NULL,
		.shape = winner->shape,
		.target = setup->target,
		.package = winner->batch.is_package ? winner->batch.name : NULL,
		.version = winner->batch.is_package ? winner->batch.version : NULL,
		.method = setup->method,
		.compiler = setup->compiler,
		.driver = setup->driver,
	};
	*is_exact = answer.match == MATCH_MODEL && answer.exact_shape && !answer.stale;
	if (answer_require(&answer, required, txn->err) < 0)
		return failure(txn->err);
	text_add_answer(text, &answer);
	return 0;
}
