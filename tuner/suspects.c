#include "tuner/suspects.h"

#include <math.h>

#include "base/memory.h"

#define OTHER_CAUSES 0.05 /* the share of trials that fail with no single change to blame */
#define USUAL_RARITY 40	  /* one change in so many fails, until the trials say otherwise */
#define FAILURES_PER_CULPRIT 3
#define PASSES 8

static bool is_suspect(const struct changes *changes, size_t at)
{
	return !changes->items[at].is_void &&
	       !row_sets_meet(&changes->items[at].rows, &changes->successes);
}

static double prior_odds(const struct changes *changes)
{
	double cleared = 0;

	for (size_t i = 0; i < changes->count; i++)
		cleared += row_sets_meet(&changes->items[i].rows, &changes->successes);
	return (1 + (double)row_set_count(&changes->failures) / FAILURES_PER_CULPRIT) /
	       (USUAL_RARITY + cleared);
}

/* A failure counts against a suspect as far as the others in it, whose risks it sums, are harmless.
 */
static void weigh_suspect(const struct change *change, double odds, double *row_risks, double *risk)
{
	uint16_t rows[MAX_ROWS];
	size_t count = row_set_list(&change->rows, rows);
	double before = *risk;

	for (size_t i = 0; i < count; i++)
		odds = fmin(odds / (1 - (1 - OTHER_CAUSES) * exp(before - row_risks[rows[i]])),
			    1e6);
	*risk = log1p(odds);
	for (size_t i = 0; i < count; i++)
		row_risks[rows[i]] += *risk - before;
}

/* The pair of changes in @row that has never worked, and that the most failures had. */
static struct conflict likeliest_conflict(const struct changes *changes, size_t row)
{
	autofree size_t *made = xcalloc(changes->count, sizeof(*made));
	struct conflict best = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < changes->count; i++)
		if (row_set_has(&changes->items[i].rows, row))
			made[count++] = i;
	for (size_t b = 1; b < count; b++) {
		const struct row_set worked =
			row_set_both(&changes->items[made[b]].rows, &changes->successes);

		for (size_t a = 0; a < b; a++) {
			struct row_set both;

			if (row_sets_meet(&changes->items[made[a]].rows, &worked))
				continue;
			both = row_set_both(&changes->items[made[a]].rows,
					    &changes->items[made[b]].rows);
			if (row_set_count(&both) > best.failures)
				best = (struct conflict){ { made[a], made[b] },
							  row_set_count(&both) };
		}
	}
	return best;
}

static bool has_conflict(const struct suspects *suspects, const struct changes *changes, size_t row)
{
	for (size_t i = 0; i < suspects->conflict_count; i++)
		if (row_set_has(&changes->items[suspects->conflicts[i].changes[0]].rows, row) &&
		    row_set_has(&changes->items[suspects->conflicts[i].changes[1]].rows, row))
			return true;
	return false;
}

void suspects_find(struct suspects *out, const struct changes *changes)
{
	double odds = prior_odds(changes), row_risks[MAX_ROWS] = { 0 };
	uint16_t failures[MAX_ROWS];
	size_t count = row_set_list(&changes->failures, failures), searched = 0;

	*out = (struct suspects){ .risks = xcalloc(changes->count, sizeof(*out->risks)) };
	for (size_t pass = 0; pass < PASSES; pass++)
		for (size_t i = 0; i < changes->count; i++)
			if (is_suspect(changes, i))
				weigh_suspect(&changes->items[i], odds, row_risks, &out->risks[i]);
	for (size_t i = 0; i < count && searched < MAX_CONFLICTS; i++) {
		if (row_risks[failures[i]] > 0 || has_conflict(out, changes, failures[i]))
			continue;
		searched++;
		out->conflicts[out->conflict_count] = likeliest_conflict(changes, failures[i]);
		out->conflict_count += out->conflicts[out->conflict_count].failures > 1;
	}
}

void suspects_free(struct suspects *suspects)
{
	free(suspects->risks);
}
