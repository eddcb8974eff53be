/*
 * Scores from single trials are chained, and a leader may only have been lucky. So the leaders, the
 * stored champion and the default are timed together in one race. Its winner has been lucky too,
 * and is therefore timed against the default once more, which gives the gain that is reported.
 */
#include "tuner/playoff.h"

#include <math.h>

#include "base/statistics.h"
#include "tuner/confirmation.h"
#include "tuner/entrants.h"

#define ROUNDS_TO_RESERVE 8
#define OTHER_SECONDS 1.5	/* to load and check the configs, and to confirm a quick winner */
#define LARGEST_SHARE (1.0 / 3) /* of a time budget */
#define SHARE_PER_ERROR 10	/* trials that are 2% off leave a fifth of it */
#define NOISY_SECONDS 30
#define FEWEST_ROUNDS 2 /* that tell more than the trials did */
#define CLEAR_LEAD 0.05 /* between single trials, or in a disturbed race */
#define LARGEST_TIE 0.01
#define MOST_RACES 3
#define NOISY_ERROR 0.015 /* of the difference between two configs */
#define HURRIED_SECONDS 0.3
#define HURRIED_LIMIT 3.0

#define NO_TIME_WARNING                                                                     \
	"there was no time to confirm the best config, so the default stays; tuning again " \
	"confirms it"

static const struct gain no_gain = { 1, { 1, 1 } };

struct playoff {
	const struct tuning *tuning;
	const struct config *base_config;
	struct cancel_token cancel;
	double deadline, races_end; /* the confirmation has the time between them */
	struct race race;
	size_t leader_count; /* the first configs */
	int base, champion;  /* in the race, or -1 */
	struct race_result result;
	bool is_rough; /* the result is that of single trials, or was disturbed */
	size_t order[RACE_MAX_CONFIGS];
	struct gain gain; /* of the first in that order, over the base; zeroed if unconfirmed */
	struct error *err;
};

static void choose_configs(struct playoff *p)
{
	p->leader_count = entrants_choose(p->tuning, p->base_config, &p->race);
	p->base = entrants_find(&p->race, p->base_config);
	p->champion = entrants_find(&p->race, p->tuning->champion);
}

static const struct observation *trial_of(const struct playoff *p, size_t index)
{
	return history_find(p->tuning->history, &p->race.configs[index]);
}

static double round_seconds(const struct playoff *p)
{
	double seconds = 0;

	for (size_t i = 0; i < p->race.count; i++)
		seconds += trial_of(p, i)->seconds;
	return seconds;
}

double playoff_reserve(const struct tuning *tuning, const struct config *base, double budget)
{
	struct playoff p = { .tuning = tuning, .base_config = base };
	double error = 0, seconds;

	if (!isfinite(budget))
		return 0;
	choose_configs(&p);
	for (size_t i = 0; i < p.race.count; i++)
		error += trial_of(&p, i)->error / (double)p.race.count;
	/* The confirmation gets as long as the race. */
	seconds = PLAYOFF_SECONDS + OTHER_SECONDS + 2 * ROUNDS_TO_RESERVE * round_seconds(&p);
	return fmin(LARGEST_SHARE * budget, fmax(seconds, fmin(SHARE_PER_ERROR * error * budget,
							       NOISY_SECONDS + 4 * seconds)));
}

static void take_result_from_trials(struct playoff *p)
{
	const struct task *task = p->tuning->workload->task;

	p->result.failed = -1;
	p->is_rough = true;
	for (size_t i = 0; i < p->race.count; i++)
		p->result.outcomes[i] = (struct outcome){
			.seconds = trial_of(p, i)->seconds,
			.ratio = trial_of(p, i)->score / trial_of(p, 0)->score,
			.reported = task->is_external,
			.has_figure = task->goal != GOAL_TIME,
			.figure = trial_of(p, i)->figure,
		};
}

static void share_time(struct playoff *p)
{
	p->races_end = p->base < 0 ? p->deadline : (clock_now() + p->deadline) / 2;
}

/* Even a cancelled job gets a few seconds. True if they have begun just now. */
static bool begin_to_hurry(struct playoff *p)
{
	if (!p->cancel.stop || *p->cancel.stop != STOP_SOON || p->cancel.yields_to == STOP_NOW)
		return false;
	p->cancel.yields_to = STOP_NOW;
	p->cancel.deadline = fmin(p->cancel.deadline, clock_now() + HURRIED_LIMIT);
	p->deadline = fmin(p->deadline, p->cancel.deadline);
	share_time(p);
	return true;
}

/* ERR_STOPPED if there is too little time. */
static int try_to_race(struct playoff *p, double wanted_seconds)
{
	struct measurer *measurer = p->tuning->measurer;
	struct cancel_token cancel = p->cancel;

	if (p->race.count < 2 || p->races_end - clock_now() <= FEWEST_ROUNDS * round_seconds(p))
		return ERR_STOPPED;
	cancel.deadline = p->races_end;
	p->race.kind = RACE_PLAYOFF;
	p->race.wanted_seconds = cancel.yields_to == STOP_NOW ? HURRIED_SECONDS : wanted_seconds;
	p->race.compares_runs = p->tuning->filter.reproducible;
	if (cancel_check(&cancel, p->err) < 0 ||
	    measurer->race(measurer, &p->race, &cancel, &p->result, p->err) < 0)
		return failure(p->err);
	p->is_rough = p->result.outcomes[0].disturbed;
	for (size_t i = 0; i < p->race.count && p->result.failed < 0; i++)
		if (tuning_rules_out(p->tuning, &p->result.outcomes[i]))
			p->result.failed = (int)i;
	return 0;
}

static double standard_error(const struct outcome *outcome)
{
	return median_error(outcome->spread, outcome->rounds);
}

static double difference_error(const struct playoff *p, size_t a, size_t b)
{
	return hypot(standard_error(&p->result.outcomes[a]),
		     standard_error(&p->result.outcomes[b]));
}

static void sort_by_ratio(struct playoff *p)
{
	const struct outcome *outcomes = p->result.outcomes;
	size_t at;

	for (size_t i = 0; i < p->race.count; i++) {
		for (at = i; at > 0 && outcomes[p->order[at - 1]].ratio > outcomes[i].ratio; at--)
			p->order[at] = p->order[at - 1];
		p->order[at] = i;
	}
}

/* Whether noise may hide that the second, or one behind it, is clearly better than the first. */
static bool is_undecided(const struct playoff *p)
{
	const struct outcome *first = &p->result.outcomes[p->order[0]];

	for (size_t at = 1; at < p->race.count; at++) {
		double error = difference_error(p, p->order[0], p->order[at]);

		if (error > NOISY_ERROR &&
		    log(p->result.outcomes[p->order[at]].ratio / first->ratio) < 3 * error)
			return true;
	}
	return false;
}

/* The champion and the default stay in any case. */
static void keep_better_half(const struct playoff *p, struct playoff *out)
{
	*out = *p;
	out->race.count = out->leader_count = 0;
	for (size_t at = 0; at < p->race.count; at++) {
		int index = (int)p->order[at];

		if (at < MAX(p->race.count / 2, 2))
			out->leader_count++;
		else if (index != p->base && index != p->champion)
			continue;
		out->race.configs[out->race.count++] = p->race.configs[index];
	}
	out->base = entrants_find(&out->race, p->base_config);
	out->champion = entrants_find(&out->race, p->tuning->champion);
}

/* On a noisy host the better half race again, for longer each, while there is time. */
static int race_while_undecided(struct playoff *p)
{
	for (int races = 1; races < MOST_RACES && p->result.failed < 0; races++) {
		double seconds =
			fmax(2 * PLAYOFF_SECONDS, p->result.outcomes[0].rounds * round_seconds(p));
		struct playoff next;
		int status;

		sort_by_ratio(p);
		if (p->race.count < 3 || p->cancel.yields_to == STOP_NOW || !is_undecided(p))
			break;
		keep_better_half(p, &next);
		status = try_to_race(&next, seconds);
		if (status < 0)
			return status == ERR_STOPPED ? 0 : status;
		*p = next;
	}
	return 0;
}

/* With no time for a race, single trials decide. */
static int run_races(struct playoff *p)
{
	int status;

	share_time(p);
	do
		status = try_to_race(p, PLAYOFF_SECONDS);
	while (status == ERR_STOPPED && begin_to_hurry(p));
	if (status != ERR_STOPPED)
		return status < 0 ? status : race_while_undecided(p);
	take_result_from_trials(p);
	return 0;
}

static bool ties_with(const struct playoff *p, size_t index, size_t best, double margin)
{
	const struct outcome *own = &p->result.outcomes[index], *other = &p->result.outcomes[best];

	return own->ratio / other->ratio - 1 <=
	       margin + fmin(LARGEST_TIE, 2 * difference_error(p, index, best));
}

static void put_first(struct playoff *p, size_t index)
{
	size_t at = 0;

	while (p->order[at] != index)
		at++;
	memmove(p->order + 1, p->order, at * sizeof(*p->order));
	p->order[0] = index;
}

static bool is_simpler(const struct playoff *p, size_t index, size_t other)
{
	const struct workload *workload = p->tuning->workload;

	return p->base >= 0 && has_many_params(workload) &&
	       config_distance(workload, p->base_config, &p->race.configs[index]) <
		       config_distance(workload, p->base_config, &p->race.configs[other]);
}

/* By ratio. A tie goes to the present answer, or among many parameters, to the fewest changes. */
static void rank_configs(struct playoff *p)
{
	int holder = p->champion >= 0 ? p->champion : p->base;
	size_t best;

	sort_by_ratio(p);
	best = p->order[0];
	for (size_t at = 1; at < p->race.count; at++)
		if (is_simpler(p, p->order[at], p->order[0]) &&
		    ties_with(p, p->order[at], best, LARGEST_TIE / 2))
			put_first(p, p->order[at]);
	/* The default needs no margin, since the confirmation protects it. */
	if (holder >= 0 &&
	    ties_with(p, (size_t)holder, best, p->is_rough && holder != p->base ? CLEAR_LEAD : 0))
		put_first(p, (size_t)holder);
}

/* 1 with the gain of the config at @index, or 0 if there was no time or a config failed. */
static int measure_gain(struct playoff *p, size_t index, struct gain *out)
{
	struct confirmation confirmation = { .base = &p->race.configs[p->base],
					     .config = &p->race.configs[index],
					     .enough_at = p->deadline };
	int status;

	do
		status = confirmation_run(&confirmation, p->tuning->measurer, &p->cancel, p->err);
	while (status == ERR_STOPPED && begin_to_hurry(p));
	if (status < 0 && status != ERR_STOPPED)
		return status;
	if (!confirmation.failed)
		return confirmation_gain(&confirmation, out);
	p->result.failed = (int)(confirmation.failed - p->race.configs);
	p->result.outcomes[p->result.failed] = confirmation.failure;
	return 0;
}

static bool champion_beat_base(const struct playoff *p)
{
	return p->champion >= 0 &&
	       p->result.outcomes[p->champion].ratio < p->result.outcomes[p->base].ratio;
}

static struct gain stored_gain(const struct playoff *p)
{
	const struct timing *stored = &p->tuning->champion_timing;

	return stored->speedup_interval.low > 1
		       ? (struct gain){ stored->speedup, stored->speedup_interval }
		       : (struct gain){ 0 };
}

/* 1 if it gets the first place. A champion keeps a gain that new runs are too poor to test. */
static int confirm(struct playoff *p, size_t index)
{
	const struct gain stored = stored_gain(p);
	struct gain gain = { 0 };
	int is_measured = measure_gain(p, index, &gain);

	if (is_measured < 0 || p->result.failed >= 0)
		return MIN(is_measured, 0);
	if (gain.interval.low > 1) {
		p->gain = gain;
	} else if ((int)index == p->champion &&
		   (is_measured ? stored.speedup > 0 && gain.interval.high >= stored.speedup &&
					  gain.interval.high / gain.interval.low > stored.speedup
				: champion_beat_base(p))) {
		p->gain = stored;
	} else {
		/* The default's interval also says how much the runs may have missed. */
		if (is_measured)
			p->gain.interval =
				(struct interval){ gain.interval.low, fmax(gain.interval.high, 1) };
		else if (p->tuning->warning)
			*p->tuning->warning = NO_TIME_WARNING;
		return 0;
	}
	put_first(p, index);
	return 1;
}

/* The winner, or failing that the champion, must be shown to beat the default. */
static int choose_first_place(struct playoff *p)
{
	int winner = (int)p->order[0], status = 0;

	p->gain = p->base >= 0 ? no_gain : (struct gain){ 0 };
	if (p->base < 0)
		return 0;
	if (winner != p->base)
		status = confirm(p, (size_t)winner);
	if (status == 0 && p->result.failed < 0 && winner != p->champion && p->champion >= 0 &&
	    p->champion != p->base && (champion_beat_base(p) || stored_gain(p).speedup > 0))
		status = confirm(p, (size_t)p->champion);
	if (status == 0)
		put_first(p, (size_t)p->base);
	else if (p->tuning->warning)
		*p->tuning->warning = NULL;
	return MIN(status, 0);
}

/* A gain over a default that was adapted to the filter is not the speedup that users are told. */
static struct trial place_of(const struct playoff *p, size_t at)
{
	size_t index = p->order[at], scale = p->base >= 0 ? (size_t)p->base : 0;
	struct trial place = { .config = p->race.configs[index],
			       .outcome = p->result.outcomes[index] };
	const struct gain *gain = at == 0 ? &p->gain : index == scale ? &no_gain : NULL;

	place.score =
		trial_of(p, scale)->score * place.outcome.ratio / p->result.outcomes[scale].ratio;
	place.speedup = tuning_speedup(p->tuning, place.score, place.outcome.figure);
	if (place.speedup > 0 && gain && gain->speedup > 0 && p->base >= 0 &&
	    tuning_is_default(p->tuning, p->base_config)) {
		place.speedup = gain->speedup;
		place.speedup_interval = gain->interval;
	}
	return place;
}

static int record_places(const struct playoff *p, size_t count)
{
	struct trial places[RACE_MAX_CONFIGS];
	size_t leader_count = 1;

	for (size_t i = 0; i < count; i++) {
		places[i] = place_of(p, i);
		if (p->order[i] < p->leader_count)
			leader_count = i + 1;
	}
	return p->tuning->sink->playoff(p->tuning->sink, places, count, leader_count, p->err);
}

static int record_failure(const struct playoff *p)
{
	const struct trial failed = { .config = p->race.configs[p->result.failed],
				      .outcome = p->result.outcomes[p->result.failed],
				      .score = trial_of(p, (size_t)p->result.failed)->score,
				      .timeout = p->tuning->timeout };

	return tuning_record(p->tuning, &failed, false, p->err);
}

int playoff_hold_answer(const struct tuning *tuning, const struct config *base, struct error *err)
{
	struct playoff p = { .tuning = tuning, .base_config = base, .err = err };
	const struct timing *stored = &tuning->champion_timing;

	choose_configs(&p);
	if (p.base < 0 || stored->seconds > 0 || stored->has_figure)
		return 0;
	take_result_from_trials(&p);
	p.order[0] = (size_t)(champion_beat_base(&p) ? p.champion : p.base);
	if (!champion_beat_base(&p))
		p.gain = no_gain;
	return record_places(&p, 1);
}

int playoff_run(const struct tuning *tuning, const struct config *base, double deadline,
		struct ranking *out, struct error *err)
{
	struct playoff p = { .tuning = tuning,
			     .base_config = base,
			     .cancel = tuning->cancel,
			     .deadline = deadline,
			     .err = err };

	for (choose_configs(&p); p.race.count > 1 || p.base >= 0; choose_configs(&p)) {
		if (run_races(&p) < 0)
			return failure(err);
		if (p.result.failed < 0) {
			rank_configs(&p);
			if (choose_first_place(&p) < 0)
				return failure(err);
		}
		if (tuning_must_stop(tuning))
			break;
		if (p.result.failed < 0) {
			for (out->count = 0; out->count < p.race.count; out->count++)
				out->configs[out->count] = p.race.configs[p.order[out->count]];
			return record_places(&p, p.race.count);
		}
		if (record_failure(&p) < 0)
			return failure(err);
	}
	return 0;
}
