#include "measure/runner/timing_stats.h"

#include <math.h>

#include "base/statistics.h"

/* Ratios this far behind need no statistics: after one round, and after two. */
#define HOPELESS_AT_ONCE 3.0
#define HOPELESS_TWICE 1.5

static const struct rules {
	size_t min_rounds;     /* however slow the kernel, unless the budget ends */
	size_t settled_rounds; /* before a small error is believed */
	size_t max_rounds;
	double wanted_error;
	double losing_margin;
} rules_by_kind[] = {
	[RACE_TRIAL] = { 3, 9, 100, 0.003, 0.03 },
	[RACE_PLAYOFF] = { 7, 60, MAX_ROUNDS, 0.001, 0.02 },
};

struct estimate {
	double ratio, error;
};

void tally_add_round(struct tally *tally, const double *seconds)
{
	tally->rounds++;
	for (size_t i = 0; i < tally->race->count; i++) {
		struct lane *lane = &tally->lanes[i];
		double ratio = seconds[i] / seconds[0];

		if (lane->retired || !(seconds[i] > 0) || !isnormal(ratio) || ratio < 0)
			continue;
		lane->seconds[lane->kept] = seconds[i];
		lane->ratios[lane->kept++] = ratio;
	}
}

/* A few rounds can agree by chance, so the error has a floor, which more rounds lower. */
static struct estimate estimate(struct lane *lane)
{
	double spread;

	if (lane->kept == 0)
		return (struct estimate){ 1, INFINITY };
	spread = fmax(relative_spread(lane->ratios, lane->kept), 0.05 / (double)lane->kept);
	return (struct estimate){ median(lane->ratios, lane->kept),
				  median_error(spread, lane->kept) };
}

static bool has_lost(const struct rules *rules, const struct lane *lane, struct estimate own,
		     struct estimate best)
{
	if (lane->kept < rules->min_rounds)
		return rules == &rules_by_kind[RACE_TRIAL] && lane->kept > 0 &&
		       lane->ratios[0] > (lane->kept == 1 ? HOPELESS_AT_ONCE : HOPELESS_TWICE);
	return own.ratio / best.ratio > 1 + rules->losing_margin + 3 * hypot(own.error, best.error);
}

bool tally_goes_on(struct tally *tally, double elapsed)
{
	const struct race *race = tally->race;
	const struct rules *rules = &rules_by_kind[race->kind];
	struct estimate estimates[RACE_MAX_CONFIGS], best = { INFINITY, 0 };
	double worst_error = 0;
	size_t rivals = 0;

	for (size_t i = 0; i < race->count; i++) {
		estimates[i] = estimate(&tally->lanes[i]);
		if (estimates[i].ratio < best.ratio)
			best = estimates[i];
	}
	/* The first entrant never retires, since every ratio is to it. */
	for (size_t i = 1; i < race->count; i++) {
		struct lane *lane = &tally->lanes[i];

		lane->retired = lane->retired || has_lost(rules, lane, estimates[i], best);
		if (!lane->retired) {
			rivals++;
			worst_error = fmax(worst_error, estimates[i].error);
		}
	}
	if ((race->count > 1 && rivals == 0) || tally->rounds >= rules->max_rounds ||
	    elapsed * (1 + 1 / (double)tally->rounds) > race->max_seconds)
		return false;
	if (tally->rounds < rules->min_rounds)
		return true;
	return elapsed < race->wanted_seconds &&
	       (tally->rounds < rules->settled_rounds || worst_error > rules->wanted_error);
}

bool tally_outcome(struct tally *tally, size_t entrant, struct outcome *out)
{
	struct lane *lane = &tally->lanes[entrant];

	if (lane->kept == 0)
		return false;
	*out = (struct outcome){
		.seconds = median(lane->seconds, lane->kept),
		.ratio = median(lane->ratios, lane->kept),
		.spread = relative_spread(entrant == 0 ? lane->seconds : lane->ratios, lane->kept),
		.samples = lane->samples,
		.rounds = (unsigned)lane->kept,
	};
	return true;
}
