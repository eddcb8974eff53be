#include "daemon/jobs/tuning/search.h"

#include "daemon/jobs/tuning/priors.h"
#include "daemon/jobs/tuning/reuse.h"

struct tuning job_tuning(struct recorder *recorder, struct cancel_token cancel)
{
	const struct job_plan *plan = recorder->plan;

	if (plan->limits.budget > 0)
		cancel.deadline = recorder->started + plan->limits.budget;
	return (struct tuning){
		.workload = plan->workload,
		.strategy = plan->strategy,
		.seed = (uint64_t)plan->spec.seed,
		.timeout = plan->limits.trial_timeout,
		.cancel = cancel,
		.history = &recorder->history,
		.set_aside = &recorder->set_aside,
		.filter = plan->spec.filter,
		.listed = config_set_count(&plan->listed) > 0 ? &plan->listed : NULL,
		.priors = &recorder->priors,
		.sink = &recorder->sink,
	};
}

static int open_series(struct txn *txn, void *recorder)
{
	if (recorder_open_series(txn, recorder) < 0 || reuse_trials(txn, recorder) < 0)
		return failure(txn->err);
	return recorder_write_start(txn, recorder);
}

int job_search_open(struct job_search *search, struct recorder *recorder, struct error *err)
{
	struct store *store = recorder->engine->store;
	int64_t limit = recorder->plan->limits.trials;
	int64_t left = limit - recorder->tried - recorder->job->fleet.inherited;
	int found = recorder_stored_config(recorder, &search->champion, err);

	if (found < 0 || store_write(store, open_series, recorder, err) < 0)
		return failure(err);
	search->tuning.champion = found ? &search->champion : NULL;
	search->tuning.trials = limit > 0 ? (size_t)MAX(left, 0) : SIZE_MAX;
	if (!recorder->plan->strategy->uses_priors)
		return 0;
	return priors_load(store, &recorder->series, &recorder->priors, err);
}
