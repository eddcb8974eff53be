#include "tuner/tuner.h"

#include <math.h>

#include "tuner/nearby.h"
#include "tuner/playoff.h"
#include "tuner/reference_config.h"

/* Early trials differ widely, and need less timing to be told apart than later ones. */
#define SHORTEST_TRIAL_SECONDS 0.02
#define LONGEST_TRIAL_SECONDS 0.2
#define SECONDS_PER_EARLIER_TRIAL 0.002
/* Each change of anchor adds an error to all later scores, so a new one must be clearly better. */
#define NEW_ANCHOR_RATIO 0.96
#define AGREEING_RATIO 1.05

struct tuner {
	const struct tuning *tuning;
	struct search search;
	struct cancel_token cancel; /* the job's, less the play-off's share */
	double budget;
	bool has_default, lists_default, has_anchor;
	bool is_searching; /* past the default and the champion, which may use all the time */
	bool concludes;	   /* with a play-off and checks at nearby shapes */
	bool default_fits; /* or else the nearest config that does stands in for it */
	struct config default_config, anchor;
	struct config queue[2 * MEASURER_MAX_BATCH]; /* proposed, and building */
	size_t queued;
	size_t unproposed; /* what is left of the trial budget */
	struct race_result result;
	struct error *err;
};

static const struct observation *known(const struct tuner *t, const struct config *config)
{
	return history_find(t->tuning->history, config);
}

/* What the winner must beat. Even a job that may not try it can meet it, as the champion. */
static const struct config *base_of(const struct tuner *t)
{
	return t->has_default ? &t->default_config : NULL;
}

static void choose_anchor(struct tuner *t)
{
	const struct observation *best, *present = t->has_anchor ? known(t, &t->anchor) : NULL;

	t->has_anchor = history_leaders(t->tuning->history, &best, 1) > 0;
	if (t->has_anchor && best->score < NEW_ANCHOR_RATIO * observation_score(present))
		t->anchor = history_config(t->tuning->history, best);
}

/*
 * What @config races, if anything. A job's first success joins the scale of the trials that were
 * set aside: by keeping its own score if it is one of them, and else by racing their best.
 */
static const struct observation *baseline_for(const struct tuner *t, const struct config *config,
					      struct config *out)
{
	const struct history *others = t->tuning->set_aside;
	const struct observation *best = NULL;

	*out = t->anchor;
	if (t->has_anchor)
		return known(t, &t->anchor);
	if (!others || observation_succeeded(history_find(others, config)))
		return NULL;
	for (size_t i = 0; i < others->count; i++) {
		const struct config other = history_config(others, &others->items[i]);

		if (observation_score(&others->items[i]) < observation_score(best) &&
		    !observation_failed(known(t, &other))) {
			best = &others->items[i];
			*out = other;
		}
	}
	return best;
}

static int run_race(struct tuner *t, struct race *race)
{
	const struct tuning *tuning = t->tuning;

	race->wanted_seconds = fmin(SHORTEST_TRIAL_SECONDS + SECONDS_PER_EARLIER_TRIAL *
								     (double)tuning->history->count,
				    LONGEST_TRIAL_SECONDS);
	race->wanted_seconds = fmax(race->wanted_seconds, tuning->trial_seconds);
	race->compares_runs = tuning->filter.reproducible;
	t->cancel.deadline = tuning->cancel.deadline;
	if (t->concludes && t->is_searching && t->has_anchor)
		t->cancel.deadline -= playoff_reserve(tuning, base_of(t), t->budget) +
				      nearby_reserve(tuning, t->budget);
	if (cancel_check(&t->cancel, t->err) < 0)
		return failure(t->err);
	return tuning->measurer->race(tuning->measurer, race, &t->cancel, &t->result, t->err);
}

static void score(const struct tuner *t, const struct observation *baseline, struct trial *trial)
{
	const struct observation *earlier = history_find(t->tuning->set_aside, &trial->config);

	if (t->tuning->measurer->has_one_result)
		trial->score =
			outcome_absolute_score(&trial->outcome, t->tuning->workload->task->goal);
	else if (baseline)
		trial->score = trial->outcome.ratio * baseline->score;
	else
		trial->score = observation_succeeded(earlier) ? earlier->score : 1;
	if (t->has_default && t->default_fits && config_equal(&trial->config, &t->default_config))
		trial->speedup = 1;
	else
		trial->speedup = tuning_speedup(t->tuning, trial->score, trial->outcome.figure);
}

/*
 * One disturbed race that made a false anchor would skew every later score. So a win is raced
 * again, and if the two disagree, a third time for the median.
 */
static int repeat_win(struct tuner *t, struct race *race)
{
	struct outcome *latest = &t->result.outcomes[1], low = *latest, high = *latest;
	bool varies = latest->varies;
	int status = run_race(t, race);

	if (status == 0 && t->result.failed < 0) {
		varies |= latest->varies;
		*(latest->ratio < low.ratio ? &low : &high) = *latest;
		if (high.ratio > AGREEING_RATIO * low.ratio)
			status = run_race(t, race);
	}
	/* With no time to repeat it, the win stands as far as it was seen. */
	if (status == ERR_STOPPED && !tuning_must_stop(t->tuning)) {
		t->result.failed = -1;
		*latest = high;
		status = 0;
	}
	varies |= latest->varies;
	if (status == 0 && t->result.failed < 0 &&
	    (latest->ratio < low.ratio || latest->ratio > high.ratio))
		*latest = latest->ratio < low.ratio ? low : high;
	latest->varies = varies && t->result.failed < 0;
	return status;
}

/* A race against a trial that was set aside makes an anchor too, whoever wins. */
static bool makes_anchor(const struct tuner *t, const struct race *race)
{
	const struct outcome *outcome = &t->result.outcomes[1];

	return race->count > 1 && t->result.failed < 0 && !outcome->is_exact &&
	       !t->tuning->measurer->has_one_result &&
	       (!t->has_anchor || outcome->ratio < NEW_ANCHOR_RATIO);
}

/* If it is the anchor that fails, that is recorded, and the config races the next best. */
static int try_config(struct tuner *t, const struct config *config, bool budgeted)
{
	for (bool done = false; !done;) {
		struct race race = { .kind = RACE_TRIAL };
		struct trial trial = { .timeout = t->tuning->timeout };
		const struct observation *baseline;
		size_t subject;

		choose_anchor(t);
		baseline = baseline_for(t, config, &race.configs[0]);
		race.count = baseline ? 1 : 0;
		race.configs[race.count++] = *config;
		if (run_race(t, &race) < 0 || (makes_anchor(t, &race) && repeat_win(t, &race) < 0))
			return failure(t->err);
		subject = t->result.failed < 0 ? race.count - 1 : (size_t)t->result.failed;
		done = subject == race.count - 1;
		trial.config = race.configs[subject];
		trial.outcome = t->result.outcomes[subject];
		if (t->result.failed < 0)
			score(t, baseline, &trial);
		if (tuning_record(t->tuning, &trial, done && budgeted, t->err) < 0)
			return failure(t->err);
	}
	return 0;
}

/* Where builds cannot overlap timing, a batch is proposed only when the last is all measured. */
static int refill(struct tuner *t)
{
	struct measurer *measurer = t->tuning->measurer;
	size_t wanted = measurer->builds_while_timing ? measurer->batch + 1 : measurer->batch;

	while (t->queued < wanted && t->unproposed > 0) {
		struct config config;
		int found;

		t->search.trials_left = t->unproposed;
		found = t->tuning->strategy->propose(&t->search, &config);
		if (found == 0)
			t->unproposed = 0;
		if (found <= 0)
			return found;
		t->queue[t->queued++] = config;
		t->unproposed--;
		history_mark_pending(t->tuning->history, &config);
		if (measurer->prepare(measurer, &config, t->err) < 0)
			return failure(t->err);
	}
	return 0;
}

/* Alone, so that no other config's slow compile can keep a short job from having a result. */
static int try_first(struct tuner *t, const struct config *config)
{
	bool budgeted = t->unproposed > 0;

	if (!config || known(t, config))
		return 0;
	t->unproposed -= budgeted;
	return try_config(t, config, budgeted);
}

/* 1 if @config has given the right output. That is its trial, unless it would race another. */
static int try_as_reference(struct tuner *t, const struct config *config)
{
	struct race race = { .kind = RACE_CHECK, .configs = { *config }, .count = 1 };
	struct trial failed = { .config = *config, .timeout = t->tuning->timeout };
	struct config baseline;
	int fits = space_contains(&t->search.space, config);

	if (fits < 0 || observation_failed(known(t, config)))
		return MIN(fits, 0);
	choose_anchor(t);
	if (fits && !known(t, config) && !baseline_for(t, config, &baseline))
		return try_first(t, config) < 0 ? failure(t->err)
						: !observation_failed(known(t, config));
	if (run_race(t, &race) < 0)
		return failure(t->err);
	if (fits || t->result.failed < 0)
		return t->result.failed < 0;
	/* It gets no trial of its own, and the job must know that it has no reference output. */
	failed.outcome = t->result.outcomes[0];
	return tuning_record(t->tuning, &failed, false, t->err);
}

/* With no reference, the first config to run defines the right output, so it is chosen here. */
static int establish_reference(struct tuner *t)
{
	struct reference_configs references = { .workload = t->tuning->workload,
						.cancel = &t->cancel };
	struct config config;
	int status;

	while ((status = reference_configs_next(&references, &config, t->err)) > 0 &&
	       (status = try_as_reference(t, &config)) == 0)
		if (t->unproposed == 0 && !t->has_anchor && !t->tuning->champion)
			break;
	return MIN(status, 0);
}

/* Another series' champion is tried at once: a job cut short must not replace it with less. */
static int spend_budget(struct tuner *t)
{
	if (establish_reference(t) < 0 || try_first(t, t->lists_default ? base_of(t) : NULL) < 0 ||
	    try_first(t, t->tuning->champion) < 0 ||
	    (t->concludes && !t->tuning->measurer->has_one_result &&
	     playoff_hold_answer(t->tuning, base_of(t), t->err) < 0))
		return failure(t->err);
	t->is_searching = true;
	if (refill(t) < 0)
		return failure(t->err);
	while (t->queued > 0) {
		if (try_config(t, &t->queue[0], true) < 0)
			return failure(t->err);
		memmove(t->queue, t->queue + 1, --t->queued * sizeof(*t->queue));
		if ((t->queued == 0 || t->tuning->measurer->builds_while_timing) && refill(t) < 0)
			return failure(t->err);
	}
	return 0;
}

static int find_default(struct tuner *t)
{
	const struct tuning *tuning = t->tuning;
	struct config own;
	int status = workload_default(tuning->workload, &own, t->err);

	if (status == 0)
		status = filter_default(&tuning->filter, tuning->workload, &t->default_config,
					t->err);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	t->default_fits = config_equal(&own, &t->default_config);
	t->has_default = true;
	t->lists_default =
		!tuning->listed || config_set_find(tuning->listed, &t->default_config) >= 0;
	return 0;
}

static int conclude(struct tuner *t)
{
	struct tuning final = *t->tuning;
	const struct tuning *tuning = &final;
	double reserve = nearby_reserve(tuning, t->budget);
	struct ranking ranking = { 0 };

	if (tuning->measurer->has_one_result)
		return 0;
	final.favourites = &t->search.favourites;
	if (playoff_run(tuning, base_of(t), tuning->cancel.deadline - reserve, &ranking, t->err) <
	    0)
		return failure(t->err);
	return nearby_run(tuning, ranking.configs, ranking.count, t->err);
}

static int make_trials(struct tuner *t)
{
	int status;

	search_init(&t->search, t->tuning, &t->cancel, t->err);
	status = spend_budget(t);
	search_release(&t->search);
	return status;
}

int tune_trials(const struct tuning *tuning, struct error *err)
{
	struct tuner t = {
		.tuning = tuning, .cancel = tuning->cancel, .unproposed = tuning->trials, .err = err
	};
	int status;

	if (find_default(&t) < 0)
		return failure(err);
	status = make_trials(&t);
	return status < 0 ? status : reference_config_check(tuning->history, err);
}

int tune(const struct tuning *tuning, struct error *err)
{
	struct tuner t = {
		.tuning = tuning,
		.cancel = tuning->cancel,
		.budget = tuning->cancel.deadline - clock_now(),
		.concludes = true,
		.unproposed = tuning->trials,
		.err = err,
	};
	const struct observation *best;
	int status;

	if (find_default(&t) < 0)
		return failure(err);
	status = make_trials(&t);
	if (status < 0 && status != ERR_STOPPED)
		return status;
	if (status == ERR_STOPPED && tuning->history->count == t.queued &&
	    !tuning_must_stop(tuning)) {
		err->kind = ERR_FAILED;
		return fail_at(err, "no trial could end");
	}
	if (!tuning_must_stop(tuning) &&
	    (reference_config_check(tuning->history, err) < 0 || conclude(&t) < 0))
		return failure(err);
	if (tuning_must_stop(tuning))
		return fail(err, ERR_STOPPED, "the daemon is stopping");
	return history_leaders(tuning->history, &best, 1) > 0
		       ? 0
		       : history_explain_failure(tuning->history, err);
}

int tune_compare(const struct tuning *tuning, const struct config *config, struct race_result *out,
		 struct gain *gain, struct error *err)
{
	struct race race = { .kind = RACE_PLAYOFF, .count = 2 };
	struct confirmation confirmation = { .base = &race.configs[0],
					     .config = config,
					     .enough_at = INFINITY };
	int status;

	race.configs[1] = *config;
	race.wanted_seconds = fmin(PLAYOFF_SECONDS, (tuning->cancel.deadline - clock_now()) / 3);
	if (filter_default(&tuning->filter, tuning->workload, &race.configs[0], err) < 0 ||
	    tuning->measurer->race(tuning->measurer, &race, &tuning->cancel, out, err) < 0)
		return failure(err);
	if (out->failed >= 0)
		return 0;
	status = confirmation_run(&confirmation, tuning->measurer, &tuning->cancel, err);
	if (status < 0 && (status != ERR_STOPPED || tuning_must_stop(tuning)))
		return status;
	if (confirmation.failed) {
		out->failed = confirmation.failed == config;
		out->outcomes[out->failed] = confirmation.failure;
	}
	if (!confirmation_gain(&confirmation, gain))
		*gain = (struct gain){ .speedup = 1 / out->outcomes[1].ratio };
	return 0;
}
