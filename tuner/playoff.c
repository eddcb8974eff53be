/*
 * Scores from single trials are chained, and a leader may only have been lucky. So the leaders, the
 * stored champion and the default meet in one race, and that decides.
 */
#include "tuner/playoff.h"

#include <math.h>

#include "base/statistics.h"

#define LEADERS 6
#define WORST_LEADER 1.25 /* times the best score */
#define WANTED_SECONDS 2.0
#define ROUNDS_TO_RESERVE 8
#define LARGEST_SHARE 0.25 /* of a time budget */
#define CLEAR_LEAD 0.05	   /* between single trials, or in a disturbed race */
#define HURRIED_SECONDS 0.3
#define HURRIED_LIMIT 3.0

struct playoff {
	const struct tuning *tuning;
	const struct config *base;
	struct race race;
	size_t leader_count; /* the first entrants */
	struct race_result result;
	struct places *places;
};

static int find_entrant(const struct race *race, const struct config *config)
{
	for (size_t i = 0; config && i < race->count; i++)
		if (config_equal(&race->entrants[i], config))
			return (int)i;
	return -1;
}

static void invite(struct playoff *playoff, const struct config *config)
{
	const struct observation *known =
		config ? history_find(playoff->tuning->history, config) : NULL;

	if (observation_succeeded(known) && find_entrant(&playoff->race, config) < 0)
		playoff->race.entrants[playoff->race.count++] = *config;
}

static void choose_entrants(struct playoff *playoff)
{
	const struct observation *leaders[LEADERS];
	size_t count = history_leaders(playoff->tuning->history, leaders, LEADERS);

	playoff->race.count = 0;
	for (size_t i = 0; i < count && leaders[i]->score <= WORST_LEADER * leaders[0]->score; i++)
		invite(playoff, &leaders[i]->config);
	playoff->leader_count = playoff->race.count;
	invite(playoff, playoff->tuning->champion);
	invite(playoff, playoff->base);
}

double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget)
{
	struct playoff playoff = { .tuning = tuning, .base = base };
	double round = 0;

	choose_entrants(&playoff);
	for (size_t i = 0; i < playoff.race.count; i++)
		round += history_find(tuning->history, &playoff.race.entrants[i])->seconds;
	return fmin(LARGEST_SHARE * budget, WANTED_SECONDS + 0.5 + ROUNDS_TO_RESERVE * round);
}

static double standard_error(const struct outcome *outcome)
{
	return median_error(outcome->spread, outcome->rounds);
}

/* The entrants by ratio, except that the present answer stays first unless it clearly lost. */
static void order_places(const struct playoff *playoff, double margin, size_t *order)
{
	const struct outcome *outcomes = playoff->result.outcomes;
	int holder = find_entrant(&playoff->race, playoff->tuning->champion);
	size_t at;

	for (size_t i = 0; i < playoff->race.count; i++) {
		for (at = i; at > 0 && outcomes[order[at - 1]].ratio > outcomes[i].ratio; at--)
			order[at] = order[at - 1];
		order[at] = i;
	}
	if (holder < 0)
		holder = find_entrant(&playoff->race, playoff->base);
	if (holder < 0 ||
	    outcomes[holder].ratio / outcomes[order[0]].ratio - 1 >
		    margin + fmin(0.01, 2 * hypot(standard_error(&outcomes[holder]),
						  standard_error(&outcomes[order[0]]))))
		return;
	for (at = 0; order[at] != (size_t)holder; at++)
		continue;
	memmove(order + 1, order, at * sizeof(*order));
	order[0] = (size_t)holder;
}

static int record_places(const struct playoff *playoff, double margin, struct error *err)
{
	const struct tuning *tuning = playoff->tuning;
	const struct outcome *outcomes = playoff->result.outcomes;
	int base = find_entrant(&playoff->race, playoff->base);
	const struct observation *scale =
		base >= 0 ? history_find(tuning->history, playoff->base) : NULL;
	size_t count = playoff->race.count, order[RACE_MAX_ENTRANTS] = { 0 }, served = 1;
	struct trial places[RACE_MAX_ENTRANTS];
	double unit = observation_succeeded(scale)
			      ? scale->score / outcomes[base].ratio
			      : history_find(tuning->history, &playoff->race.entrants[0])->score;
	double default_score = tuning_default_score(tuning);

	order_places(playoff, margin, order);
	for (size_t i = 0; i < count; i++) {
		const struct outcome *outcome = &outcomes[order[i]];

		places[i] = (struct trial){
			.config = playoff->race.entrants[order[i]],
			.outcome = *outcome,
			.score = unit * outcome->ratio,
			.speedup = isfinite(default_score) ? default_score / (unit * outcome->ratio)
							   : 0,
		};
		if (order[i] < playoff->leader_count)
			served = i + 1;
		playoff->places->configs[i] = places[i].config;
	}
	playoff->places->count = count;
	return tuning->journal->playoff(tuning->journal, places, count, served, err);
}

/* The entrant that failed, or else one that proved not to fit the filter, or -1. */
static int find_fallen(const struct playoff *playoff)
{
	for (size_t i = 0; playoff->result.failed < 0 && i < playoff->race.count; i++)
		if (tuning_rules_out(playoff->tuning, &playoff->result.outcomes[i]))
			return (int)i;
	return playoff->result.failed;
}

static int hold(struct playoff *playoff, const struct cancel_token *cancel, double seconds,
		struct error *err)
{
	const struct tuning *tuning = playoff->tuning;

	for (choose_entrants(playoff); playoff->leader_count > 0 && playoff->race.count > 1;
	     choose_entrants(playoff)) {
		struct trial fallen = { .timeout = tuning->timeout };
		int entrant;

		playoff->race.wanted_seconds = seconds;
		playoff->race.compares_runs = tuning->filter.reproducible;
		if (tuning->measurer->race(tuning->measurer, &playoff->race, cancel,
					   &playoff->result, err) < 0)
			return failure(err);
		entrant = find_fallen(playoff);
		if (entrant < 0)
			return record_places(playoff,
					     playoff->result.outcomes[0].disturbed ? CLEAR_LEAD : 0,
					     err);
		fallen.config = playoff->race.entrants[entrant];
		fallen.outcome = playoff->result.outcomes[entrant];
		fallen.score = history_find(tuning->history, &fallen.config)->score;
		if (tuning_record(tuning, &fallen, false, err) < 0)
			return failure(err);
	}
	return 0;
}

/* Without this, an older play-off would hide a config that is plainly better. */
static int decide_on_trials(struct playoff *playoff, struct error *err)
{
	const struct history *history = playoff->tuning->history;

	choose_entrants(playoff);
	for (size_t i = 0; i < playoff->race.count; i++) {
		const struct observation *known = history_find(history, &playoff->race.entrants[i]);

		playoff->result.outcomes[i] = (struct outcome){
			.seconds = known->seconds,
			.ratio = known->score /
				 history_find(history, &playoff->race.entrants[0])->score,
		};
	}
	return playoff->race.count > 1 ? record_places(playoff, CLEAR_LEAD, err) : 0;
}

int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct places *out, struct error *err)
{
	struct playoff playoff = {
		.tuning = tuning, .base = base, .race.kind = RACE_PLAYOFF, .places = out
	};
	struct cancel_token cancel = tuning->cancel;
	int status = ERR_STOPPED;

	cancel.deadline = deadline;
	if (cancel_check(&cancel, err) == 0)
		status = hold(&playoff, &cancel, WANTED_SECONDS, err);
	/* Even a cancelled job has a short one. */
	if (status == ERR_STOPPED && cancel.stop && *cancel.stop == STOP_SOON) {
		cancel.deadline = fmin(cancel.deadline, clock_now() + HURRIED_LIMIT);
		cancel.yields_to = STOP_NOW;
		status = hold(&playoff, &cancel, HURRIED_SECONDS, err);
	}
	if (status == ERR_STOPPED && !(cancel.stop && *cancel.stop == STOP_NOW))
		return decide_on_trials(&playoff, err);
	return status == ERR_STOPPED ? 0 : status;
}

int tune_compare(const struct tuning *tuning, const struct config *config, struct race_result *out,
		 struct error *err)
{
	struct race race = { .kind = RACE_PLAYOFF, .count = 2, .wanted_seconds = WANTED_SECONDS };

	race.entrants[1] = *config;
	if (filter_default(&tuning->filter, tuning->workload, &race.entrants[0], err) < 0)
		return failure(err);
	return tuning->measurer->race(tuning->measurer, &race, &tuning->cancel, out, err);
}
