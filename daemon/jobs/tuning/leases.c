#include "daemon/jobs/tuning/leases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define DEFAULT_IDLE_SECONDS 3600

static double unix_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Unix time, which means the same after a reboot, but without the jumps of a clock that is set. */
static double lease_time(const struct leases *leases)
{
	return leases->epoch + clock_now();
}

static bool is_untried(const struct leases *leases, const struct config *config)
{
	return config && job_plan_allows(leases->recorder->plan, config) &&
	       !history_find(leases->tuning->history, config);
}

static bool has_trials_left(const struct leases *leases)
{
	int64_t limit = leases->recorder->plan->limits.trials;

	return limit == 0 || leases->recorder->tried + (int64_t)leases->out.count < limit;
}

/* As in any job, the champion is tried even beyond the budget, so that no answer gets worse. */
static int propose(struct leases *leases, struct config *config)
{
	const struct tuning *tuning = leases->tuning;
	int found;

	if (workload_default(tuning->workload, config, &leases->cause) == 0 &&
	    is_untried(leases, config))
		return 1;
	if (is_untried(leases, tuning->champion)) {
		*config = *tuning->champion;
		return 1;
	}
	if (leases->is_exhausted || !has_trials_left(leases))
		return 0;
	found = tuning->strategy->propose(&leases->search, config);
	leases->is_exhausted = found == 0;
	return found;
}

/* A failure here is the job's, and not the request's. */
static bool find_next(struct leases *leases)
{
	int found;

	if (leases->has_next || leases->has_failed)
		return leases->has_next;
	found = propose(leases, &leases->next);
	leases->has_failed = found < 0;
	leases->has_next = found > 0;
	if (leases->has_next)
		history_mark_pending(leases->tuning->history, &leases->next);
	return leases->has_next;
}

/* Looks ahead, so that the last outcome ends the job without another request. */
static void end_turn(struct leases *leases)
{
	if (leases->out.count == 0)
		find_next(leases);
	leases->last_heard = lease_time(leases);
}

int leases_open(struct leases *leases, struct recorder *recorder, struct error *err)
{
	const struct tuning *tuning = &recorder->tuning;
	const struct job *job = recorder->job;

	leases->recorder = recorder;
	leases->tuning = tuning;
	leases->epoch = unix_time() - clock_now();
	leases->issued = job->leases_issued;
	search_init(&leases->search, tuning, &tuning->cancel, &leases->cause);
	for (size_t i = 0; i < job->lease_count; i++) {
		struct lease lease = job->leases[i];
		struct config config;

		if (workload_read_config(tuning->workload, lease.config, &config, err) < 0)
			return failure(err);
		history_mark_pending(tuning->history, &config);
		/* The clock may have gone back since an earlier engine granted it. */
		lease.expires = fmin(lease.expires, lease_time(leases) + lease.seconds);
		lease.config = json_deep_copy(lease.config);
		leases->out.items[leases->out.count++] = lease;
	}
	end_turn(leases);
	return 0;
}

void leases_free(struct leases *leases)
{
	search_release(&leases->search);
	for (size_t i = 0; i < leases->out.count; i++)
		json_decref(leases->out.items[i].config);
}

/* Makes @out the leases that are out, once it is on disk along with the rest of @commit. */
static int replace_leases(struct leases *leases, const struct lease_list *out,
			  struct job_commit commit, struct error *err)
{
	commit.leases = out->items;
	commit.lease_count = out->count;
	commit.leases_issued = leases->issued;
	if (recorder_commit(leases->recorder, &commit, err) < 0)
		return failure(err);
	leases->out = *out;
	return 0;
}

/* One commit has both the trial and the end of its lease. */
static int close_lease(struct leases *leases, size_t position, const struct outcome *outcome,
		       double timeout, json_t *note, struct error *err)
{
	struct recorder *recorder = leases->recorder;
	int64_t limit = recorder->plan->limits.trials;
	struct trial trial = { .outcome = *outcome, .timeout = timeout };
	const struct job_commit commit = { .trials = &trial,
					   .count = 1,
					   .budgeted = limit == 0 || recorder->tried < limit,
					   .note = note };
	struct lease_list rest = leases->out;
	json_t *config = rest.items[position].config;

	if (workload_read_config(leases->tuning->workload, config, &trial.config, err) < 0)
		return failure(err);
	trial.outcome.reported = true;
	if (outcome->status == TRIAL_OK)
		trial.score = outcome_absolute_score(outcome, leases->tuning->workload->task->goal);
	history_add(&recorder->history, &trial);
	trial.speedup = recorder_speedup(recorder, &trial.config);
	rest.count--;
	for (size_t i = position; i < rest.count; i++)
		rest.items[i] = rest.items[i + 1];
	if (replace_leases(leases, &rest, commit, err) < 0)
		return failure(err);
	json_decref(config);
	return 0;
}

static int close_often_expired(struct leases *leases, double now, struct error *err)
{
	for (size_t i = leases->out.count; i-- > 0;) {
		const struct lease *lease = &leases->out.items[i];
		struct outcome outcome;

		if (lease->expires > now || lease->attempt < MAX_LEASE_ATTEMPTS)
			continue;
		outcome_fail(&outcome, TRIAL_TIMEOUT, "its lease expired %d times",
			     MAX_LEASE_ATTEMPTS);
		if (close_lease(leases, i, &outcome, lease->seconds, NULL, err) < 0)
			return failure(err);
	}
	return 0;
}

/* It starts out expired, so that the config is not lost if its grant cannot be written. */
static void add_lease(struct leases *leases)
{
	struct lease lease = { .config = config_to_json(leases->tuning->workload, &leases->next) };

	snprintf(lease.id, sizeof(lease.id), "%" PRIu64 "-%" PRId64, leases->recorder->job->id,
		 ++leases->issued);
	leases->out.items[leases->out.count++] = lease;
	leases->has_next = false;
}

static size_t count_expired(const struct leases *leases, double now)
{
	size_t expired = 0;

	for (size_t i = 0; i < leases->out.count; i++)
		expired += leases->out.items[i].expires <= now;
	return expired;
}

static int grant_expired(struct leases *leases, size_t count, double now, double seconds,
			 json_t *granted, struct error *err)
{
	struct lease_list out = leases->out;

	for (size_t i = 0; i < out.count && json_array_size(granted) < count; i++) {
		struct lease *lease = &out.items[i];

		if (lease->expires > now)
			continue;
		lease->attempt++;
		lease->seconds = seconds;
		lease->expires = lease_time(leases) + seconds;
		json_array_append_new(granted, lease_to_json(lease));
	}
	if (json_array_size(granted) == 0)
		return 0;
	return replace_leases(leases, &out, (struct job_commit){ 0 }, err);
}

int leases_ask(struct leases *leases, size_t count, double seconds, json_t *granted,
	       struct error *err)
{
	double now = lease_time(leases);

	if (close_often_expired(leases, now, err) < 0)
		return failure(err);
	while (count_expired(leases, now) < count && leases->out.count < MAX_LEASES &&
	       find_next(leases))
		add_lease(leases);
	end_turn(leases);
	return grant_expired(leases, count, now, seconds, granted, err);
}

void leases_renew(struct leases *leases)
{
	leases->last_heard = lease_time(leases);
}

int leases_tell(struct leases *leases, const char *id, const struct outcome *outcome, json_t *note,
		struct error *err)
{
	for (size_t i = 0; i < leases->out.count; i++) {
		if (!streq(leases->out.items[i].id, id))
			continue;
		if (close_lease(leases, i, outcome, leases->tuning->timeout, note, err) < 0)
			return failure(err);
		end_turn(leases);
		return 1;
	}
	return 0;
}

bool leases_are_over(const struct leases *leases)
{
	return leases->has_failed || (leases->out.count == 0 && !leases->has_next);
}

int leases_check_silence(const struct job_spec *spec, double seconds, struct error *err)
{
	double limit = spec->idle_timeout > 0 ? spec->idle_timeout : DEFAULT_IDLE_SECONDS;

	if (seconds <= limit)
		return 0;
	return fail(err, ERR_FAILED,
		    "its client neither asked nor told for %s; the finished trials are kept",
		    duration_format(limit).string);
}

static double silent_seconds(const struct leases *leases)
{
	double awaited_until = leases->last_heard;

	for (size_t i = 0; i < leases->out.count; i++)
		awaited_until = fmax(awaited_until, leases->out.items[i].expires);
	return lease_time(leases) - awaited_until;
}

int leases_check_end(const struct leases *leases, struct error *err)
{
	const struct tuning *tuning = leases->tuning;
	const struct observation *best;

	if (*tuning->cancel.stop == STOP_NOW)
		return fail(err, ERR_STOPPED, "the daemon is stopping");
	if (leases->has_failed && leases->cause.kind != ERR_STOPPED) {
		*err = leases->cause;
		return failure(err);
	}
	if (leases_are_over(leases) || cancel_check(&tuning->cancel, err) < 0)
		return history_leaders(tuning->history, &best, 1) > 0
			       ? 1
			       : history_explain_failure(tuning->history, err);
	return leases_check_silence(&leases->recorder->plan->spec, silent_seconds(leases), err);
}
