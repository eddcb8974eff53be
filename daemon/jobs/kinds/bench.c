/* Races one config against the default, and keeps no trials. */
#include <math.h>

#include "daemon/jobs/kinds/kind.h"
#include "daemon/jobs/tuning/job_workers.h"

/* As tune_compare() orders them. */
enum {
	DEFAULT,
	CANDIDATE,
	SIDE_COUNT,
};

/* The given values, and for the rest the default's under the filter. */
static int read_given_config(const struct job_plan *plan, struct config *out, struct error *err)
{
	const struct filter *filter = &plan->spec.filter;
	autojson *config = NULL;

	if (filter_default(filter, plan->workload, out, err) < 0)
		return failure(err);
	config = config_to_json(plan->workload, out);
	json_object_update(config, plan->spec.config);
	if (workload_read_config(plan->workload, config, out, err) == 0 &&
	    filter_check(filter, plan->workload, out, err) == 0)
		return 0;
	err->kind = ERR_INPUT;
	return fail_at(err, "config");
}

static int admit_bench(struct submission *submission, struct error *err)
{
	const struct job_plan *plan = &submission->plan;
	int is_checked = job_plan_check(plan, err);
	struct config config;

	if (is_checked <= 0)
		return is_checked;
	if (workload_default(plan->workload, &config, err) < 0) {
		err->kind = ERR_INPUT;
		return fail_at(err, "there is nothing to compare with");
	}
	return plan->spec.config ? read_given_config(plan, &config, err) : 0;
}

static int choose_candidate(const struct job_run *run, struct config *out, struct error *err)
{
	int found;

	if (run->plan.spec.config)
		return read_given_config(&run->plan, out, err);
	found = recorder_stored_config(&run->recorder, out, NULL, err);
	if (found == 0)
		return fail(err, ERR_NO_ANSWER,
			    "nothing is stored for this workload; tune it, or give a --config");
	return found;
}

static int keep_findings(struct recorder *recorder, const struct config *configs,
			 const struct race_result *race, struct error *err)
{
	for (int i = 0; i < SIDE_COUNT; i++)
		if ((race->failed < 0 || race->failed == i) &&
		    recorder_commit_finding(recorder, &configs[i], &race->outcomes[i], err) < 0)
			return failure(err);
	return 0;
}

static struct comparison_side side_of(struct job_run *run, const struct config *config,
				      const struct outcome *outcome)
{
	return (struct comparison_side){
		job_hold(&run->job, config_to_json(run->plan.workload, config)), *outcome
	};
}

static int run_bench(struct job_run *run, struct error *err)
{
	const struct tuning *tuning = &run->recorder.tuning;
	struct config configs[SIDE_COUNT];
	autojobworkers workers = { 0 };
	struct race_result race;
	struct gain gain;

	if (job_workers_start(&workers, &run->recorder, err) < 0 ||
	    filter_default(&tuning->filter, tuning->workload, &configs[DEFAULT], err) < 0 ||
	    choose_candidate(run, &configs[CANDIDATE], err) < 0 ||
	    tune_compare(tuning, &configs[CANDIDATE], &race, &gain, err) < 0 ||
	    keep_findings(&run->recorder, configs, &race, err) < 0)
		return failure(err);
	if (race.failed >= 0)
		return fail(err, ERR_FAILED, "the %s failed, as %s: %s",
			    race.failed == DEFAULT ? "default" : "config",
			    trial_status_name(race.outcomes[race.failed].status),
			    race.outcomes[race.failed].reason);
	if (!isfinite(gain.speedup))
		return fail(err, ERR_FAILED, "the two times have no finite ratio");
	run->job.result = (struct comparison){
		gain.speedup,
		gain.interval,
		side_of(run, &configs[CANDIDATE], &race.outcomes[CANDIDATE]),
		side_of(run, &configs[DEFAULT], &race.outcomes[DEFAULT]),
	};
	return 0;
}

const struct job_kind bench_job = {
	.name = "bench",
	.methods = METHOD_BIT(METHOD_MEASURED),
	.concurrency = { 1, 1 },
	.is_preemptible = true,
	.admit = admit_bench,
	.run = run_bench,
};
