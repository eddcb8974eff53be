/* A search whose trials the daemon's workers build, time and check. */
#include "daemon/jobs/kinds/kind.h"
#include "daemon/jobs/tuning/job_workers.h"
#include "daemon/jobs/tuning/range_job.h"
#include "daemon/jobs/tuning/search.h"

static int admit_tune(struct submission *submission, struct error *err)
{
	return job_plan_check(&submission->plan, err);
}

static int run_tune(struct job_run *run, struct error *err)
{
	autojobworkers workers = { 0 };

	if (job_workers_start(&workers, &run->recorder, err) < 0)
		return failure(err);
	if (job_plan_has_range(&run->plan))
		return range_job_run(&run->recorder, NULL, err);
	if (job_search_open(&run->recorder, err) < 0)
		return failure(err);
	return tune(&run->recorder.tuning, err);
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
