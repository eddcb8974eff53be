#include "tuner/changes.h"

#include <math.h>

#include "base/memory.h"

#define MAX_RANGES 8 /* of one parameter */

static size_t count_ranges(const struct space *space, size_t param)
{
	return MIN(space_values(space, param), MAX_RANGES);
}

void changes_init(struct changes *changes, const struct space *space)
{
	*changes = (struct changes){
		.items = xcalloc(space->param_count * MAX_RANGES, sizeof(*changes->items)),
		.starts = xcalloc(space->param_count + 1, sizeof(*changes->starts)),
	};
	for (size_t param = 0; param < space->param_count; param++) {
		size_t values = space_values(space, param), ranges = count_ranges(space, param);

		for (size_t i = 0; i < ranges; i++)
			changes->items[changes->count++] = (struct change){
				.param = (uint16_t)param,
				.first = (uint16_t)(i * values / ranges),
				.end = (uint16_t)((i + 1) * values / ranges),
			};
		changes->starts[param + 1] = changes->count;
	}
}

void changes_free(struct changes *changes)
{
	free(changes->items);
	free(changes->starts);
}

static void row_set_add(struct row_set *set, size_t row)
{
	set->words[row / 64] |= (uint64_t)1 << row % 64;
}

/* @best_scores has that of each change's best row so far. */
static void add_row(struct changes *changes, const struct space *space, const struct config *config,
		    double score, double *best_scores)
{
	size_t row = changes->row_count++;

	row_set_add(isfinite(score) ? &changes->successes : &changes->failures, row);
	changes->costs[row] = log(score);
	for (size_t param = 0; param < space->param_count; param++) {
		uint16_t pick = config->picks[param];
		size_t at = changes->starts[param];

		if (pick == changes->base.picks[param])
			continue;
		while (pick >= changes->items[at].end)
			at++;
		row_set_add(&changes->items[at].rows, row);
		if (score < best_scores[at]) {
			best_scores[at] = score;
			changes->items[at].best_pick = pick;
		}
	}
}

void changes_read(struct changes *changes, const struct space *space, const struct history *history,
		  const struct config *base)
{
	autofree double *best_scores = xcalloc(changes->count, sizeof(*best_scores));

	changes->base = *base;
	changes->row_count = 0;
	changes->successes = changes->failures = (struct row_set){ 0 };
	for (size_t i = 0; i < changes->count; i++) {
		struct change *change = &changes->items[i];

		change->is_void = change->end == change->first + 1 &&
				  change->first == base->picks[change->param];
		change->best_pick = change->first;
		change->rows = (struct row_set){ 0 };
		best_scores[i] = INFINITY;
	}
	for (size_t i = history->count; i-- > 0 && changes->row_count < MAX_ROWS;) {
		const struct config config = config_set_get(&history->configs, i);

		if (!history->items[i].pending)
			add_row(changes, space, &config, observation_score(&history->items[i]),
				best_scores);
	}
}

struct row_set row_set_both(const struct row_set *a, const struct row_set *b)
{
	struct row_set both;

	for (size_t i = 0; i < ARRAY_SIZE(both.words); i++)
		both.words[i] = a->words[i] & b->words[i];
	return both;
}

bool row_sets_meet(const struct row_set *a, const struct row_set *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

size_t row_set_list(const struct row_set *set, uint16_t out[MAX_ROWS])
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		for (uint64_t rest = set->words[i]; rest; rest &= rest - 1)
			out[count++] = (uint16_t)(64 * i + (size_t)__builtin_ctzll(rest));
	return count;
}

size_t row_set_count(const struct row_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		count += (size_t)__builtin_popcountll(set->words[i]);
	return count;
}
