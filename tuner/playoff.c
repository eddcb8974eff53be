/*
 * Scores from single trials are chained, and a leader may only have been lucky. So the leaders, the
 * stored champion and the default are timed together in one race, which decides.
 */
#include "tuner/playoff.h"

#include <math.h>

#include "base/statistics.h"

#define LEADERS 6
#define WORST_LEADER 1.25 /* times the best score */
#define ROUNDS_TO_RESERVE 8
#define LARGEST_SHARE 0.25 /* of a time budget */
#define CLEAR_LEAD 0.05	   /* between single trials, or in a disturbed race */
#define HURRIED_SECONDS 0.3
#define HURRIED_LIMIT 3.0

struct playoff {
	const struct tuning *tuning;
	const struct config *base;
	struct race race;
	size_t leader_count; /* the first configs */
	struct race_result result;
	struct ranking *ranking;
};

static int find_config(const struct race *race, const struct config *config)
{
	for (size_t i = 0; config && i < race->count; i++)
		if (config_equal(&race->configs[i], config))
			return (int)i;
	return -1;
}

static void add_config(struct playoff *playoff, const struct config *config)
{
	const struct observation *known =
		config ? history_find(playoff->tuning->history, config) : NULL;

	if (observation_succeeded(known) && find_config(&playoff->race, config) < 0)
		playoff->race.configs[playoff->race.count++] = *config;
}

static void choose_configs(struct playoff *playoff)
{
	const struct observation *leaders[LEADERS];
	size_t count = history_leaders(playoff->tuning->history, leaders, LEADERS);

	playoff->race.count = 0;
	for (size_t i = 0; i < count && leaders[i]->score <= WORST_LEADER * leaders[0]->score; i++)
		add_config(playoff, &leaders[i]->config);
	playoff->leader_count = playoff->race.count;
	add_config(playoff, playoff->tuning->champion);
	add_config(playoff, playoff->base);
}

double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget)
{
	struct playoff playoff = { .tuning = tuning, .base = base };
	double round = 0;

	choose_configs(&playoff);
	for (size_t i = 0; i < playoff.race.count; i++)
		round += history_find(tuning->history, &playoff.race.configs[i])->seconds;
	return fmin(LARGEST_SHARE * budget, PLAYOFF_SECONDS + 0.5 + ROUNDS_TO_RESERVE * round);
}

static double standard_error(const struct outcome *outcome)
{
	return median_error(outcome->spread, outcome->rounds);
}

/* The configs by ratio, except that the present answer stays first unless it clearly lost. */
static void rank_configs(const struct playoff *playoff, double margin, size_t *order)
{
	const struct outcome *outcomes = playoff->result.outcomes;
	int incumbent = find_config(&playoff->race, playoff->tuning->champion);
	size_t at;

	for (size_t i = 0; i < playoff->race.count; i++) {
		for (at = i; at > 0 && outcomes[order[at - 1]].ratio > outcomes[i].ratio; at--)
			order[at] = order[at - 1];
		order[at] = i;
	}
	if (incumbent < 0)
		incumbent = find_config(&playoff->race, playoff->base);
	if (incumbent < 0 ||
	    outcomes[incumbent].ratio / outcomes[order[0]].ratio - 1 >
		    margin + fmin(0.01, 2 * hypot(standard_error(&outcomes[incumbent]),
						  standard_error(&outcomes[order[0]]))))
		return;
	for (at = 0; order[at] != (size_t)incumbent; at++)
		continue;
	memmove(order + 1, order, at * sizeof(*order));
	order[0] = (size_t)incumbent;
}

static int record_ranking(const struct playoff *playoff, double margin, struct error *err)
{
	const struct tuning *tuning = playoff->tuning;
	const struct outcome *outcomes = playoff->result.outcomes;
	int base = find_config(&playoff->race, playoff->base);
	const struct observation *scale =
		base >= 0 ? history_find(tuning->history, playoff->base) : NULL;
	size_t count = playoff->race.count, order[RACE_MAX_CONFIGS] = { 0 }, leader_count = 1;
	struct trial trials[RACE_MAX_CONFIGS];
	double unit = observation_succeeded(scale)
			      ? scale->score / outcomes[base].ratio
			      : history_find(tuning->history, &playoff->race.configs[0])->score;
	double default_score = tuning_default_score(tuning);

	rank_configs(playoff, margin, order);
	for (size_t i = 0; i < count; i++) {
		const struct outcome *outcome = &outcomes[order[i]];

		trials[i] = (struct trial){
			.config = playoff->race.configs[order[i]],
			.outcome = *outcome,
			.score = unit * outcome->ratio,
			.speedup = isfinite(default_score) ? default_score / (unit * outcome->ratio)
							   : 0,
		};
		if (order[i] < playoff->leader_count)
			leader_count = i + 1;
		playoff->ranking->configs[i] = trials[i].config;
	}
	playoff->ranking->count = count;
	return tuning->sink->playoff(tuning->sink, trials, count, leader_count, err);
}

/* The config that failed, or else one that proved not to fit the filter, or -1. */
static int find_failed(const struct playoff *playoff)
{
	for (size_t i = 0; playoff->result.failed < 0 && i < playoff->race.count; i++)
		if (tuning_rules_out(playoff->tuning, &playoff->result.outcomes[i]))
			return (int)i;
	return playoff->result.failed;
}

static int run_races(struct playoff *playoff, const struct cancel_token *cancel, double seconds,
		     struct error *err)
{
	const struct tuning *tuning = playoff->tuning;

	for (choose_configs(playoff); playoff->leader_count > 0 && playoff->race.count > 1;
	     choose_configs(playoff)) {
		struct trial failed = { .timeout = tuning->timeout };
		int index;

		playoff->race.wanted_seconds = seconds;
		playoff->race.compares_runs = tuning->filter.reproducible;
		if (tuning->measurer->race(tuning->measurer, &playoff->race, cancel,
					   &playoff->result, err) < 0)
			return failure(err);
		index = find_failed(playoff);
		if (index < 0)
			return record_ranking(
				playoff, playoff->result.outcomes[0].disturbed ? CLEAR_LEAD : 0,
				err);
		failed.config = playoff->race.configs[index];
		failed.outcome = playoff->result.outcomes[index];
		failed.score = history_find(tuning->history, &failed.config)->score;
		if (tuning_record(tuning, &failed, false, err) < 0)
			return failure(err);
	}
	return 0;
}

/* Without this, an older play-off would hide a config that is plainly better. */
static int decide_on_trials(struct playoff *playoff, struct error *err)
{
	const struct history *history = playoff->tuning->history;

	choose_configs(playoff);
	for (size_t i = 0; i < playoff->race.count; i++) {
		const struct observation *known = history_find(history, &playoff->race.configs[i]);

		playoff->result.outcomes[i] = (struct outcome){
			.seconds = known->seconds,
			.ratio = known->score /
				 history_find(history, &playoff->race.configs[0])->score,
		};
	}
	return playoff->race.count > 1 ? record_ranking(playoff, CLEAR_LEAD, err) : 0;
}

int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct ranking *out, struct error *err)
{
	struct playoff playoff = {
		.tuning = tuning, .base = base, .race.kind = RACE_PLAYOFF, .ranking = out
	};
	struct cancel_token cancel = tuning->cancel;
	int status = ERR_STOPPED;

	cancel.deadline = deadline;
	if (cancel_check(&cancel, err) == 0)
		status = run_races(&playoff, &cancel, PLAYOFF_SECONDS, err);
	/* Even a cancelled job has a short one. */
	if (status == ERR_STOPPED && cancel.stop && *cancel.stop == STOP_SOON) {
		cancel.deadline = fmin(cancel.deadline, clock_now() + HURRIED_LIMIT);
		cancel.yields_to = STOP_NOW;
		status = run_races(&playoff, &cancel, HURRIED_SECONDS, err);
	}
	if (status == ERR_STOPPED && !tuning_must_stop(tuning))
		return decide_on_trials(&playoff, err);
	return status == ERR_STOPPED ? 0 : status;
}
