#include "protocol/timing_stats.h"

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
	[RACE_SAMPLE] = { 1, MAX_ROUNDS, MAX_ROUNDS, 0, INFINITY },
};

struct estimate {
	double ratio, error;
};

/* The order rotates and reverses, so that no candidate always follows the same other. */
size_t timing_stats_turn(const struct timing_stats *stats, size_t round, size_t turn)
{
	size_t count = stats->race->count;

	return ((round % 2 ? count - 1 - turn : turn) + round / 2) % count;
}

void timing_stats_add_round(struct timing_stats *stats, const double *seconds)
{
	stats->rounds++;
	for (size_t i = 0; i < stats->race->count; i++) {
		struct candidate_times *times = &stats->times[i];
		double ratio = seconds[i] / seconds[0];

		if (times->is_eliminated || !(seconds[i] > 0) || !isnormal(ratio) || ratio < 0)
			continue;
		times->seconds[times->kept] = seconds[i];
		times->ratios[times->kept++] = ratio;
	}
}

/* A few rounds can agree by chance, so the error has a floor, which more rounds lower. */
static struct estimate estimate(struct candidate_times *times)
{
	double spread;

	if (times->kept == 0)
		return (struct estimate){ 1, INFINITY };
	spread = fmax(relative_spread(times->ratios, times->kept), 0.05 / (double)times->kept);
	return (struct estimate){ median(times->ratios, times->kept),
				  median_error(spread, times->kept) };
}

static bool has_lost(const struct rules *rules, const struct candidate_times *times,
		     struct estimate own, struct estimate best)
{
	if (times->kept < rules->min_rounds)
		return rules == &rules_by_kind[RACE_TRIAL] && times->kept > 0 &&
		       times->ratios[0] > (times->kept == 1 ? HOPELESS_AT_ONCE : HOPELESS_TWICE);
	return own.ratio / best.ratio > 1 + rules->losing_margin + 3 * hypot(own.error, best.error);
}

bool timing_stats_goes_on(struct timing_stats *stats, double elapsed)
{
	const struct race *race = stats->race;
	const struct rules *rules = &rules_by_kind[race->kind];
	struct estimate estimates[RACE_MAX_CONFIGS], best = { INFINITY, 0 };
	double worst_error = 0;
	size_t contenders = 0;

	for (size_t i = 0; i < race->count; i++) {
		estimates[i] = estimate(&stats->times[i]);
		if (estimates[i].ratio < best.ratio)
			best = estimates[i];
	}
	/* The first candidate is never eliminated, since every ratio is to it. */
	for (size_t i = 1; i < race->count; i++) {
		struct candidate_times *times = &stats->times[i];

		times->is_eliminated =
			times->is_eliminated || has_lost(rules, times, estimates[i], best);
		if (!times->is_eliminated) {
			contenders++;
			worst_error = fmax(worst_error, estimates[i].error);
		}
	}
	if ((race->count > 1 && contenders == 0) || stats->rounds >= rules->max_rounds ||
	    elapsed * (1 + 1 / (double)stats->rounds) > race->max_seconds)
		return false;
	if (stats->rounds < rules->min_rounds)
		return true;
	return elapsed < race->wanted_seconds &&
	       (stats->rounds < rules->settled_rounds || worst_error > rules->wanted_error);
}

bool timing_stats_outcome(struct timing_stats *stats, size_t index, struct outcome *out)
{
	struct candidate_times *times = &stats->times[index];

	if (times->kept == 0)
		return false;
	*out = (struct outcome){
		.seconds = median(times->seconds, times->kept),
		.ratio = median(times->ratios, times->kept),
		.spread = relative_spread(index == 0 ? times->seconds : times->ratios, times->kept),
		.samples = times->samples,
		.rounds = (unsigned)times->kept,
	};
	return true;
}
