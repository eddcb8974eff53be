#include "daemon/jobs/tuning/search.h"

#include "daemon/jobs/tuning/priors.h"
#include "store/records/jobs.h"
#include "store/records/privacy.h"
#include "task/toolchain/dependencies.h"

struct loading {
	struct txn *txn;
	struct recorder *recorder;
	struct config_set listed; /* among the job's trials already */
};

static void loading_free(struct loading *loading)
{
	config_set_free(&loading->listed);
}

/* As a failure in the history, it is neither run again nor chosen. */
static int rule_out(const struct trial *fault, void *context)
{
	struct loading *loading = context;
	const struct job_plan *plan = loading->recorder->plan;
	struct trial trial = *fault;

	if (fault->outcome.varies) {
		if (!plan->spec.filter.reproducible)
			return 0;
		outcome_fail(&trial.outcome, TRIAL_WRONG, VARIES_REASON);
		trial.outcome.varies = true;
	}
	history_add(&loading->recorder->history, &trial);
	return 0;
}

/* This job's error may quote the trial, and so what another user's command printed. */
static int recall(struct loading *loading, const struct trial *trial, uint64_t job, bool is_own)
{
	struct recorder *recorder = loading->recorder;
	struct trial seen = *trial;

	if (!is_own && seen.outcome.reported &&
	    privacy_filter_outcome(loading->txn, job, &seen.outcome, recorder->job->owner) < 0)
		return failure(loading->txn->err);
	history_add(&recorder->history, &seen);
	return 0;
}

static bool lacked_a_file(const struct recorder *recorder, const struct outcome *outcome)
{
	return (outcome->status == TRIAL_COMPILE || outcome->status == TRIAL_LAUNCH) &&
	       dependencies_may_be_missing(recorder->plan->workload->task, outcome->reason);
}

/* A command can fail for many causes that lie outside its version. */
static bool may_work_now(const struct recorder *recorder, const struct trial *trial)
{
	const struct job_plan *plan = recorder->plan;

	return trial->outcome.status != TRIAL_OK &&
	       (plan->spec.race || plan->method == METHOD_COMMAND ||
		trial->terms != recorder_terms(recorder) ||
		lacked_a_file(recorder, &trial->outcome));
}

static int reuse(const struct trial *trial, uint64_t job, void *context)
{
	struct loading *loading = context;
	struct recorder *recorder = loading->recorder;
	bool may_finish_now = trial->outcome.status == TRIAL_TIMEOUT &&
			      trial->timeout < recorder->plan->limits.trial_timeout;
	const struct observation *ruled_out = history_find(&recorder->history, &trial->config);
	bool is_own = job == recorder->job->id || job == SAME_FLEET_JOB ||
		      config_set_find(&loading->listed, &trial->config) >= 0;

	/* A wrong trial has the cause, which a verdict lacks. */
	if (trial->outcome.status == TRIAL_WRONG)
		return recall(loading, trial, job, is_own);
	if (ruled_out && !ruled_out->varies)
		return 0;
	if (!ruled_out && job_plan_allows(recorder->plan, &trial->config) &&
	    (is_own ||
	     !(recorder->plan->spec.retune || may_finish_now || may_work_now(recorder, trial))))
		return recall(loading, trial, job, is_own);
	if (trial->outcome.ratio > 0 && trial->outcome.status == TRIAL_OK)
		history_add(&recorder->set_aside, trial);
	return 0;
}

/* From before a restart, or from the fleet, where another job may have measured them since. */
static int recall_listed(struct txn *txn, struct loading *loading)
{
	struct recorder *recorder = loading->recorder;
	autojson *trials = json_array();
	struct config config;
	json_t *trial;
	size_t i;

	if (jobs_list_trials(txn, recorder->job->id, 0, trials) < 0)
		return failure(txn->err);
	json_array_foreach(trials, i, trial) {
		if (workload_read_config(recorder->plan->workload, json_object_get(trial, "config"),
					 &config, txn->err) < 0)
			continue;
		config_set_add(&loading->listed, &config);
		if (!recorder->had_success && streq(json_get_string(trial, "status"), "ok")) {
			recorder->had_success = true;
			recorder->first_success = config;
		}
	}
	return 0;
}

/* Fills the history with the trials that the job reuses, and sets the others aside. */
static int open_series(struct txn *txn, void *context)
{
	struct recorder *recorder = context;
	CLEANUP(loading_free) struct loading loading = { .txn = txn, .recorder = recorder };

	history_free(&recorder->history);
	history_free(&recorder->set_aside);
	if (recorder_open_series(txn, recorder) < 0)
		return failure(txn->err);
	recorder->series.fleet_job = recorder->job->fleet.id;
	if (recall_listed(txn, &loading) < 0 ||
	    series_each_fault(txn, &recorder->series, rule_out, &loading) < 0 ||
	    series_each_trial(txn, &recorder->series, reuse, &loading) < 0)
		return failure(txn->err);
	return recorder_write_start(txn, recorder);
}

int job_search_open(struct recorder *recorder, struct error *err)
{
	const struct job_plan *plan = recorder->plan;
	struct store *store = recorder->engine->store;
	struct tuning *tuning = &recorder->tuning;
	int64_t left = plan->limits.trials - recorder->tried - recorder->job->fleet.inherited;
	int found = recorder_stored_config(recorder, &recorder->champion, &tuning->champion_timing,
					   err);

	if (found < 0 || store_write(store, open_series, recorder, err) < 0)
		return failure(err);
	tuning->champion = found ? &recorder->champion : NULL;
	tuning->trials = plan->limits.trials > 0 ? (size_t)MAX(left, 0) : SIZE_MAX;
	tuning->listed = config_set_count(&plan->listed) > 0 ? &plan->listed : NULL;
	if (!plan->strategy->uses_priors)
		return 0;
	return priors_load(store, &recorder->series, &recorder->priors, err);
}
