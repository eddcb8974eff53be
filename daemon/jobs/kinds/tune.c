/* A search whose trials the daemon's workers build, time and check. */
#include "daemon/jobs/kinds/kind.h"
#include "daemon/jobs/tuning/job_workers.h"
#include "daemon/jobs/tuning/search.h"

static int admit_tune(struct submission *submission, struct error *err)
{
	return job_plan_check(&submission->plan, err) < 0 ? failure(err) : 0;
}

static int run_tune(struct job_run *run, struct error *err)
{
	struct job_search search = { .tuning = job_tuning(&run->recorder, run->cancel) };
	struct tuning *tuning = &search.tuning;
	autojobworkers workers = { 0 };

	if (job_workers_start(&workers, run->engine, &run->job, &run->plan, tuning, err) < 0 ||
	    job_search_open(&search, &run->recorder, err) < 0)
		return failure(err);
	return tune(tuning, err);
}

const struct job_kind tune_job = {
	.name = "tune",
	.methods = METHOD_BIT(METHOD_MEASURED),
	.is_search = true,
	.concurrency = { 1, 1 },
	.is_preemptible = true,
	.admit = admit_tune,
	.run = run_tune,
};
