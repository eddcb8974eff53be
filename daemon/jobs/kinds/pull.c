/* Downloads packages. Pulls wait for each other as if they shared a device. */
#include "daemon/pull/pull.h"
#include "daemon/jobs/kinds/kind.h"

#define NETWORK "network"

static int admit_pull(struct submission *submission, struct error *err)
{
	submission->job.device = NETWORK;
	return pull_check(submission->engine, submission->request, err);
}

static int run_pull(struct job_run *run, struct error *err)
{
	struct job *job = &run->job;

	job->packages = job_hold(job, json_array());
	return pull_run(run->engine, job->id, run->request, &run->cancel, job->packages, err);
}

const struct job_kind pull_job = {
	.name = "pull",
	.concurrency = { 1, 1 },
	.admit = admit_pull,
	.run = run_pull,
};
