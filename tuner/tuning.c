#include "tuner/tuning.h"

#include <math.h>

void search_init(struct search *out, const struct tuning *tuning, const struct cancel_token *cancel,
		 struct error *err)
{
	*out = (struct search){ .history = tuning->history,
				.priors = tuning->priors,
				.random = { tuning->seed },
				.err = err };
	space_init(&out->space, tuning->workload, cancel, err);
	out->space.listed = tuning->listed;
	out->space.filter = tuning->filter;
}

/* For this job it is a failure. Its time is set aside, since other scores may be relative to it. */
static void add_unreproducible(const struct tuning *tuning, const struct trial *trial)
{
	struct trial failed = { .config = trial->config };

	outcome_fail(&failed.outcome, TRIAL_WRONG,
		     "it is not reproducible: two runs gave different bits");
	failed.outcome.varies = true;
	if (tuning->set_aside)
		history_add(tuning->set_aside, trial);
	history_add(tuning->history, &failed);
}

int tuning_record(const struct tuning *tuning, const struct trial *trial, bool budgeted,
		  struct error *err)
{
	if (tuning_rules_out(tuning, &trial->outcome))
		add_unreproducible(tuning, trial);
	else
		history_add(tuning->history, trial);
	/* A config with a known time only missed this job's limit, which says nothing about it. */
	if (!budgeted && trial->outcome.status == TRIAL_TIMEOUT)
		return 0;
	return tuning->sink->trial(tuning->sink, trial, budgeted, err);
}

double tuning_speedup(const struct tuning *tuning, double score, double figure)
{
	const struct observation *own;
	struct config config;
	struct error ignored;

	if (workload_default(tuning->workload, &config, &ignored) < 0)
		return 0;
	own = history_find(tuning->history, &config);
	if (!observation_succeeded(own) && !observation_failed(own))
		own = history_find(tuning->set_aside, &config);
	if (!observation_succeeded(own) ||
	    (tuning->workload->task->goal != GOAL_TIME && !(own->figure > 0 && figure > 0)))
		return 0;
	return own->score / score;
}

bool tuning_is_default(const struct tuning *tuning, const struct config *config)
{
	struct config own;
	struct error ignored;

	return workload_default(tuning->workload, &own, &ignored) == 0 &&
	       config_equal(&own, config);
}
