#include "daemon/jobs/leases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A config that kills its client would otherwise kill each of its successors too. */
#define MAX_ATTEMPTS 3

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

static int read_config(const struct leases *leases, const json_t *lease, struct config *out,
		       struct error *err)
{
	return workload_read_config(leases->tuning->workload, json_object_get(lease, "config"), out,
				    err);
}

static bool is_untried(const struct leases *leases, const struct config *config)
{
	return config && job_plan_allows(leases->recorder->spec, config) &&
	       !history_find(leases->tuning->history, config);
}

static bool has_trials_left(const struct leases *leases, const json_t *out)
{
	int64_t limit = leases->recorder->spec->trials;

	return limit == 0 || leases->recorder->tried + (int64_t)json_array_size(out) < limit;
}

/* As in any job, the champion is tried even beyond the budget, so that no answer gets worse. */
static int propose(struct leases *leases, const json_t *out, struct config *config)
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
	if (leases->is_exhausted || !has_trials_left(leases, out))
		return 0;
	found = tuning->strategy->propose(&leases->search, config);
	leases->is_exhausted = found == 0;
	return found;
}

/* A failure here is the job's, and not the request's. */
static bool find_next(struct leases *leases, const json_t *out)
{
	int found;

	if (leases->has_next || leases->has_failed)
		return leases->has_next;
	found = propose(leases, out, &leases->next);
	leases->has_failed =
		found < 0 || (found && history_add_pending(leases->tuning->history, &leases->next,
							   &leases->cause) < 0);
	leases->has_next = found > 0 && !leases->has_failed;
	return leases->has_next;
}

/* Looks ahead, so that the last outcome ends the job without another question. */
static void settle(struct leases *leases)
{
	if (json_array_size(leases->out) == 0)
		find_next(leases, leases->out);
	leases->last_heard = lease_time(leases);
}

/* The clock may have gone back since an earlier engine granted it. */
static int limit_expiry(const struct leases *leases, json_t *lease, struct error *err)
{
	double latest = lease_time(leases) + json_get_number(lease, "seconds");

	return json_put(lease, "expires",
			json_real(fmin(json_get_number(lease, "expires"), latest)), err);
}

int leases_open(struct leases *leases, struct recorder *recorder, const struct tuning *tuning,
		const json_t *status, struct error *err)
{
	struct config config;
	json_t *lease;
	size_t i;

	leases->recorder = recorder;
	leases->tuning = tuning;
	leases->epoch = unix_time() - clock_now();
	leases->out = json_deep_copy(json_object_get(status, "leases"));
	leases->issued = json_get_integer(status, "leases_issued");
	search_init(&leases->search, tuning, &tuning->cancel, &leases->cause);
	if (!leases->out)
		return fail_memory(err);
	json_array_foreach(leases->out, i, lease)
		if (read_config(leases, lease, &config, err) < 0 ||
		    history_add_pending(tuning->history, &config, err) < 0 ||
		    limit_expiry(leases, lease, err) < 0)
			return failure(err);
	settle(leases);
	return 0;
}

void leases_free(struct leases *leases)
{
	search_release(&leases->search);
	json_decref(leases->out);
}

/* One commit has both the trial and the end of its lease. */
static int close_lease(struct leases *leases, size_t position, const struct outcome *outcome,
		       double timeout, json_t *note, struct error *err)
{
	struct recorder *recorder = leases->recorder;
	struct trial trial = { .outcome = *outcome, .timeout = timeout };
	autojson *rest = json_copy(leases->out);
	autojson *changes = json_pack("{s:O, s:O*}", "leases", rest, "note", note);
	int64_t limit = recorder->spec->trials;

	if (!changes || json_array_remove(rest, position) < 0)
		return fail_memory(err);
	if (read_config(leases, json_array_get(leases->out, position), &trial.config, err) < 0)
		return failure(err);
	trial.outcome.reported = true;
	if (outcome->status == TRIAL_OK)
		trial.score = outcome_absolute_score(outcome, leases->tuning->workload->task->goal);
	if (history_record(&recorder->history, &trial, err) < 0)
		return failure(err);
	trial.speedup = recorder_speedup(recorder, &trial.config);
	if (recorder_keep(recorder,
			  &(struct entry){ .trials = &trial,
					   .count = 1,
					   .budgeted = limit == 0 || recorder->tried < limit,
					   .changes = changes },
			  err) < 0)
		return failure(err);
	json_decref(leases->out);
	leases->out = STEAL(rest);
	return 0;
}

static int give_up_on_hopeless(struct leases *leases, double now, struct error *err)
{
	for (size_t i = json_array_size(leases->out); i-- > 0;) {
		const json_t *lease = json_array_get(leases->out, i);
		struct outcome outcome;

		if (json_get_number(lease, "expires") > now ||
		    json_get_integer(lease, "attempt") < MAX_ATTEMPTS)
			continue;
		outcome_fail(&outcome, TRIAL_TIMEOUT, "its lease expired %d times", MAX_ATTEMPTS);
		if (close_lease(leases, i, &outcome, json_get_number(lease, "seconds"), NULL, err) <
		    0)
			return failure(err);
	}
	return 0;
}

static int grant(const struct leases *leases, json_t *lease, double seconds, json_t *granted,
		 struct error *err)
{
	if (json_object_update_new(
		    lease, json_pack("{s:I, s:f, s:f}", "attempt",
				     (json_int_t)json_get_integer(lease, "attempt") + 1, "seconds",
				     seconds, "expires", lease_time(leases) + seconds)) < 0)
		return fail_memory(err);
	return json_push(granted, json_copy(lease), err);
}

/* It starts out expired, so that the config is not lost if its grant cannot be written. */
static int add_lease(struct leases *leases, struct error *err)
{
	char id[48];

	snprintf(id, sizeof(id), "%" PRIu64 "-%" PRId64, leases->recorder->job, leases->issued + 1);
	if (json_push(leases->out,
		      json_pack("{s:s, s:o}", "id", id, "config",
				config_to_json(leases->tuning->workload, &leases->next)),
		      err) < 0)
		return failure(err);
	leases->issued++;
	leases->has_next = false;
	return 0;
}

static size_t count_expired(const struct leases *leases, double now)
{
	size_t expired = 0, i;
	json_t *lease;

	json_array_foreach(leases->out, i, lease)
		expired += json_get_number(lease, "expires") <= now;
	return expired;
}

static int grant_expired(struct leases *leases, size_t count, double now, double seconds,
			 json_t *granted, struct error *err)
{
	autojson *out = json_deep_copy(leases->out);
	autojson *changes =
		json_pack("{s:O, s:I}", "leases", out, "leases_issued", (json_int_t)leases->issued);
	json_t *lease;
	size_t i;

	if (!changes)
		return fail_memory(err);
	json_array_foreach(out, i, lease)
		if (json_array_size(granted) < count && json_get_number(lease, "expires") <= now &&
		    grant(leases, lease, seconds, granted, err) < 0)
			return failure(err);
	if (json_array_size(granted) > 0 &&
	    recorder_keep(leases->recorder, &(struct entry){ .changes = changes }, err) < 0)
		return failure(err);
	json_decref(leases->out);
	leases->out = STEAL(out);
	return 0;
}

int leases_ask(struct leases *leases, size_t count, double seconds, json_t *granted,
	       struct error *err)
{
	double now = lease_time(leases);

	if (give_up_on_hopeless(leases, now, err) < 0)
		return failure(err);
	while (count_expired(leases, now) < count && json_array_size(leases->out) < MAX_LEASES &&
	       find_next(leases, leases->out))
		if (add_lease(leases, err) < 0)
			return failure(err);
	settle(leases);
	return grant_expired(leases, count, now, seconds, granted, err);
}

int leases_tell(struct leases *leases, const char *id, const struct outcome *outcome, json_t *note,
		struct error *err)
{
	json_t *lease;
	size_t i;

	json_array_foreach(leases->out, i, lease) {
		if (!streq(json_get_string(lease, "id"), id))
			continue;
		if (close_lease(leases, i, outcome, leases->tuning->timeout, note, err) < 0)
			return failure(err);
		settle(leases);
		return 1;
	}
	return 0;
}

bool leases_are_over(const struct leases *leases)
{
	return leases->has_failed || (json_array_size(leases->out) == 0 && !leases->has_next);
}

static bool is_abandoned(const struct leases *leases)
{
	double awaited_until = leases->last_heard;
	json_t *lease;
	size_t i;

	json_array_foreach(leases->out, i, lease)
		awaited_until = fmax(awaited_until, json_get_number(lease, "expires"));
	return lease_time(leases) > awaited_until + leases->recorder->spec->idle_timeout;
}

int leases_verdict(const struct leases *leases, struct error *err)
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
	if (is_abandoned(leases))
		return fail(
			err, ERR_FAILED,
			"its client neither asked nor told for %s; the finished trials are kept",
			duration_format(leases->recorder->spec->idle_timeout).string);
	return 0;
}
