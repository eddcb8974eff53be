#include "daemon/reuse.h"

#include "core/dependencies.h"
#include "store/jobs.h"
#include "store/privacy.h"

struct loading {
	struct txn *txn;
	struct logbook *logbook;
	struct error *err;
	struct config_set listed; /* among the job's trials already */
};

static void loading_free(struct loading *loading)
{
	config_set_free(&loading->listed);
}

/* As a failure in the history, it is neither run again nor crowned. */
static int rule_out(const struct trial *fault, void *context)
{
	struct loading *loading = context;
	const struct order *order = loading->logbook->order;
	struct trial trial = *fault;

	if (fault->outcome.varies) {
		if (!order->filter.reproducible)
			return 0;
		outcome_fail(&trial.outcome, TRIAL_WRONG, VARIES_REASON);
		trial.outcome.varies = true;
	}
	return history_record(&loading->logbook->history, &trial, loading->err);
}

/* This job's error may quote the trial, and so what another user's command printed. */
static int recall(struct loading *loading, const struct trial *trial, uint64_t job, bool is_own)
{
	struct logbook *logbook = loading->logbook;
	struct trial seen = *trial;

	if (!is_own && seen.outcome.reported &&
	    privacy_filter_outcome(loading->txn, job, &seen.outcome, logbook->owner) < 0)
		return failure(loading->err);
	return history_record(&logbook->history, &seen, loading->err);
}

static bool lacked_a_file(const struct logbook *logbook, const struct outcome *outcome)
{
	return (outcome->status == TRIAL_COMPILE || outcome->status == TRIAL_LAUNCH) &&
	       dependencies_may_be_missing(logbook->order->workload->task, outcome->reason);
}

static int reuse(const struct trial *trial, uint64_t job, void *context)
{
	struct loading *loading = context;
	struct logbook *logbook = loading->logbook;
	bool may_finish_now =
		trial->outcome.status == TRIAL_TIMEOUT && trial->timeout < logbook->order->timeout;
	bool may_work_now =
		trial->outcome.status != TRIAL_OK &&
		(trial->terms != logbook_terms(logbook) || lacked_a_file(logbook, &trial->outcome));
	const struct observation *ruled_out = history_find(&logbook->history, &trial->config);
	bool is_own = job == logbook->job || job == SAME_ERRAND ||
		      config_set_find(&loading->listed, &trial->config) >= 0;

	/* A wrong trial has the cause, which a verdict lacks. */
	if (trial->outcome.status == TRIAL_WRONG)
		return recall(loading, trial, job, is_own);
	if (ruled_out && !ruled_out->varies)
		return 0;
	if (ruled_out || (!is_own && (logbook->order->retune || may_finish_now || may_work_now)) ||
	    !order_allows(logbook->order, &trial->config))
		return trial->outcome.reported || trial->outcome.status != TRIAL_OK
			       ? 0
			       : history_record(&logbook->set_aside, trial, loading->err);
	return recall(loading, trial, job, is_own);
}

/* From before a restart, or from the fleet, where another job may have measured them since. */
static int recall_listed(struct txn *txn, struct loading *loading)
{
	struct logbook *logbook = loading->logbook;
	autojson *trials = json_array();
	struct config config;
	json_t *trial;
	size_t i;

	if (jobs_list_trials(txn, logbook->job, 0, trials) < 0)
		return failure(txn->err);
	json_array_foreach(trials, i, trial) {
		if (workload_read_config(logbook->order->workload, json_object_get(trial, "config"),
					 &config, txn->err) < 0)
			continue;
		if (config_set_add(&loading->listed, &config) < 0)
			return fail_memory(txn->err);
		if (!logbook->had_success && streq(json_get_string(trial, "status"), "ok")) {
			logbook->had_success = true;
			logbook->first_success = config;
		}
	}
	return 0;
}

int reuse_trials(struct txn *txn, struct logbook *logbook)
{
	CLEANUP(loading_free)
	struct loading loading = { .txn = txn, .logbook = logbook, .err = txn->err };

	if (recall_listed(txn, &loading) < 0 ||
	    series_each_fault(txn, &logbook->series, rule_out, &loading) < 0)
		return failure(txn->err);
	return series_each_trial(txn, &logbook->series, reuse, &loading);
}
