#include "tuner/regression.h"

#include <math.h>

#include "base/memory.h"
#include "base/statistics.h"

#define DISCARDED_SWEEPS 8
#define KEPT_SWEEPS 16
#define LEAST_NOISE 0.002
#define NOISE_FREEDOM 4	      /* of Student's t, so that a disturbed trial counts for little */
#define USUAL_SHARE 0.03      /* of the terms that have an effect of each size */
#define USUAL_SHARE_WEIGHT 60 /* in terms */
#define PAIR_ODDS 0.03
#define SIBLING_ODDS 2.0 /* for the other values of a parameter that matters */
#define NOTABLE 0.4
#define NOTABILITY_KEPT 0.98 /* by each fit */

/* An effect is none, about as large as the noise, or about as large as the trials' differences. */
enum size {
	NONE,
	SMALL,
	LARGE,
	SIZE_COUNT,
};

struct term {
	struct effect *effect;
	uint16_t *rows; /* the successes that have it */
	size_t row_count;
	double odds; /* of each size against none; 0 for those of all changes together */
};

struct sampler {
	struct term *terms;
	size_t term_count;
	uint16_t successes[MAX_ROWS];
	size_t success_count;
	double residuals[MAX_ROWS], weights[MAX_ROWS];
	double residual_sum, weight_sum; /* weighted, over the successes */
	double noise, spread; /* standard deviations: of the residuals, and of the costs */
	double shares[SIZE_COUNT];
	struct random *random;
};

void regression_init(struct regression *fit, const struct changes *changes)
{
	*fit = (struct regression){ .effects = xcalloc(changes->count + MAX_PAIRS,
						       sizeof(struct effect)) };
}

void regression_free(struct regression *fit)
{
	free(fit->effects);
}

/* Among the effects, for the notable changes number @a and @b, where a < b. */
static size_t pair_position(const struct changes *changes, size_t a, size_t b)
{
	return changes->count + b * (b - 1) / 2 + a;
}

static bool is_notable(const struct regression *fit, size_t change)
{
	for (size_t i = 0; i < fit->notable_count; i++)
		if (fit->notable[i] == change)
			return true;
	return false;
}

/* A notable change keeps its number while it can, and with that, the effects of its pairs. */
static void choose_notable(struct regression *fit, const struct changes *changes)
{
	for (size_t change = 0; change < changes->count; change++) {
		double notability = fit->effects[change].notability;
		size_t at = fit->notable_count;

		if (notability < NOTABLE || is_notable(fit, change))
			continue;
		for (size_t i = 0; i < MAX_NOTABLE && fit->notable_count == MAX_NOTABLE; i++)
			if (fit->effects[fit->notable[i]].notability <
			    notability * NOTABILITY_KEPT) {
				notability = fit->effects[fit->notable[i]].notability;
				at = i;
			}
		if (at == MAX_NOTABLE)
			continue;
		fit->notable[at] = change;
		fit->notable_count = MAX(fit->notable_count, at + 1);
		for (size_t i = 0; i < MAX_NOTABLE; i++)
			if (i != at)
				fit->effects[pair_position(changes, MIN(i, at), MAX(i, at))] =
					(struct effect){ 0 };
	}
}

static void shift_rows(struct sampler *s, const struct term *term, double by)
{
	for (size_t i = 0; i < term->row_count && by != 0; i++) {
		s->residuals[term->rows[i]] += by;
		s->residual_sum += by * s->weights[term->rows[i]];
	}
}

static void add_term(struct sampler *s, struct effect *effect, struct row_set rows, double odds)
{
	struct term *term = &s->terms[s->term_count++];
	uint16_t list[MAX_ROWS];

	*term = (struct term){ effect, .row_count = row_set_list(&rows, list), .odds = odds };
	term->rows = xmemdup(list, term->row_count * sizeof(*list));
	effect->mean = effect->certainty = 0;
	shift_rows(s, term, -effect->drawn);
}

static bool has_notable_sibling(const struct regression *fit, const struct changes *changes,
				size_t change)
{
	for (size_t i = 0; i < fit->notable_count; i++)
		if (fit->notable[i] != change &&
		    changes->items[fit->notable[i]].param == changes->items[change].param &&
		    fit->effects[fit->notable[i]].notability > NOTABLE)
			return true;
	return false;
}

static void add_terms(struct sampler *s, struct regression *fit, const struct changes *changes)
{
	s->terms = xcalloc(changes->count + MAX_PAIRS, sizeof(*s->terms));
	for (size_t i = 0; i < changes->count; i++)
		if (!changes->items[i].is_void)
			add_term(s, &fit->effects[i],
				 row_set_both(&changes->items[i].rows, &changes->successes),
				 has_notable_sibling(fit, changes, i) ? SIBLING_ODDS : 0);
	for (size_t b = 1; b < fit->notable_count; b++) {
		const struct row_set rows =
			row_set_both(&changes->items[fit->notable[b]].rows, &changes->successes);

		for (size_t a = 0; a < b; a++)
			add_term(s, &fit->effects[pair_position(changes, a, b)],
				 row_set_both(&changes->items[fit->notable[a]].rows, &rows),
				 PAIR_ODDS);
	}
}

static void sampler_free(struct sampler *s)
{
	for (size_t i = 0; i < s->term_count; i++)
		free(s->terms[i].rows);
	free(s->terms);
}

/* Weighs the rows by their residuals, unless the noise is unknown. Returns their deviation. */
static double weigh_rows(struct sampler *s)
{
	double mean = s->weight_sum > 0 ? s->residual_sum / s->weight_sum : 0, squares = 0;

	s->residual_sum = s->weight_sum = 0;
	for (size_t i = 0; i < s->success_count; i++) {
		size_t row = s->successes[i];
		double deviations = s->noise > 0 ? (s->residuals[row] - mean) / s->noise : 1;

		s->weights[row] = (NOISE_FREEDOM + 1) / (NOISE_FREEDOM + deviations * deviations);
		s->weight_sum += s->weights[row];
		s->residual_sum += s->weights[row] * s->residuals[row];
	}
	for (size_t i = 0; i < s->success_count; i++)
		squares += s->weights[s->successes[i]] *
			   pow(s->residuals[s->successes[i]] - s->residual_sum / s->weight_sum, 2);
	return fmax(sqrt(squares / (double)MAX(s->success_count - 1, 1)), LEAST_NOISE);
}

/* Given all the others. The term is centred, which stands in for an intercept. */
static enum size draw_effect(struct sampler *s, const struct term *term, bool is_kept)
{
	const double scales[] = { [SMALL] = s->noise, [LARGE] = fmax(s->spread, 3 * s->noise) };
	double sum = 0, weight = 0, variance = s->noise * s->noise, information, pull;
	double odds[SIZE_COUNT] = { 0 }, means[SIZE_COUNT] = { 0 }, deviations[SIZE_COUNT] = { 0 };
	double most = 0, total = 0, chance, before = term->effect->drawn;
	enum size size;

	for (size_t i = 0; i < term->row_count; i++) {
		sum += s->weights[term->rows[i]] * s->residuals[term->rows[i]];
		weight += s->weights[term->rows[i]];
	}
	information = fmax(weight * (1 - weight / s->weight_sum), 0) / variance;
	pull = (sum - weight * s->residual_sum / s->weight_sum) / variance + information * before;
	for (size = SMALL; size < SIZE_COUNT; size++) {
		deviations[size] = 1 / sqrt(information + 1 / (scales[size] * scales[size]));
		means[size] = pull * deviations[size] * deviations[size];
		odds[size] = log((term->odds > 0 ? term->odds : s->shares[size] / s->shares[NONE]) *
				 deviations[size] / scales[size]) +
			     pull * means[size] / 2;
		most = fmax(most, odds[size]);
	}
	for (size = NONE; size < SIZE_COUNT; size++)
		total += odds[size] = exp(odds[size] - most);
	for (size = SMALL; size < SIZE_COUNT && is_kept; size++) {
		term->effect->certainty += odds[size] / total / KEPT_SWEEPS;
		term->effect->mean += means[size] * odds[size] / total / KEPT_SWEEPS;
	}
	chance = total * random_uniform(s->random);
	for (size = NONE; size < LARGE && chance > odds[size]; size++)
		chance -= odds[size];
	term->effect->drawn =
		size == NONE ? 0 : means[size] + deviations[size] * random_normal(s->random);
	shift_rows(s, term, before - term->effect->drawn);
	return size;
}

static void sweep(struct sampler *s, bool is_kept)
{
	double counts[SIZE_COUNT] = { 1 - 2 * USUAL_SHARE, USUAL_SHARE, USUAL_SHARE };

	for (enum size size = NONE; size < SIZE_COUNT; size++)
		counts[size] *= USUAL_SHARE_WEIGHT;
	s->noise = weigh_rows(s);
	for (size_t i = 0; i < s->term_count; i++) {
		enum size size = draw_effect(s, &s->terms[i], is_kept);

		counts[size] += s->terms[i].odds == 0;
	}
	memcpy(s->shares, counts, sizeof(counts));
}

void regression_fit(struct regression *fit, const struct changes *changes, struct random *random)
{
	CLEANUP(sampler_free)
	struct sampler s = { .shares = { 1, USUAL_SHARE, USUAL_SHARE }, .random = random };

	s.success_count = row_set_list(&changes->successes, s.successes);
	memcpy(s.residuals, changes->costs, sizeof(s.residuals));
	s.spread = weigh_rows(&s);
	choose_notable(fit, changes);
	add_terms(&s, fit, changes);
	for (size_t i = 0; i < DISCARDED_SWEEPS + KEPT_SWEEPS; i++)
		sweep(&s, i >= DISCARDED_SWEEPS);
	fit->noise = s.noise;
	for (struct effect *effect = fit->effects; effect < fit->effects + changes->count; effect++)
		effect->notability = fmax(NOTABILITY_KEPT * effect->notability, effect->certainty);
}

/* Infinite if two of the notable changes in @subset are of one parameter. */
static double subset_cost(const struct regression *fit, const struct changes *changes,
			  const double *costs, unsigned subset)
{
	double cost = 0;

	for (size_t b = 0; b < fit->notable_count; b++) {
		if (!(subset >> b & 1))
			continue;
		cost += costs[fit->notable[b]];
		for (size_t a = 0; a < b; a++)
			if (subset >> a & 1)
				cost += changes->items[fit->notable[a]].param ==
							changes->items[fit->notable[b]].param
						? INFINITY
						: costs[pair_position(changes, a, b)];
	}
	return cost;
}

/* A notable change that was chosen gives way only to a cheaper one. */
static void choose_for_param(const struct regression *fit, const struct changes *changes,
			     const double *costs, size_t param, bool *chosen)
{
	size_t start = changes->starts[param], end = changes->starts[param + 1], best = end;

	for (size_t i = start; i < end; i++)
		if (chosen[i])
			best = i;
	for (size_t i = start; i < end; i++)
		if (costs[i] < (best < end ? fmin(costs[best], 0) : 0) && !is_notable(fit, i))
			best = i;
	for (size_t i = start; i < end; i++)
		chosen[i] = i == best;
}

void regression_minimise(const struct regression *fit, const struct changes *changes,
			 const double *costs, bool *chosen)
{
	unsigned best = 0;
	double least = 0;

	for (unsigned subset = 1; subset < 1U << fit->notable_count; subset++) {
		double cost = subset_cost(fit, changes, costs, subset);

		if (cost < least) {
			least = cost;
			best = subset;
		}
	}
	memset(chosen, 0, changes->count * sizeof(*chosen));
	for (size_t i = 0; i < fit->notable_count; i++)
		chosen[fit->notable[i]] = best >> i & 1;
	for (size_t param = 0; changes->starts[param] < changes->count; param++)
		choose_for_param(fit, changes, costs, param, chosen);
}
