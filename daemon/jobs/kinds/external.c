/* A search whose trials a client measures, by ask and tell. */
#include "daemon/jobs/kinds/kind.h"
#include "daemon/jobs/tuning/ask_tell.h"
#include "daemon/jobs/tuning/search.h"

static int admit_external(struct submission *submission, struct error *err)
{
	submission->job.has_leases = true;
	return job_plan_check(&submission->plan, err);
}

static int run_external(struct job_run *run, struct error *err)
{
	if (!job_plan_has_range(&run->plan) && job_search_open(&run->recorder, err) < 0)
		return failure(err);
	return ask_tell_serve(&run->recorder, err);
}

const struct job_kind external_job = {
	.name = "tune",
	.methods = METHOD_BIT(METHOD_REPORTED) | METHOD_BIT(METHOD_COMMAND),
	.is_search = true,
	.queue = "external",
	.concurrency = { .each = 128, .all = 512 },
	.needs_service = true,
	.admit = admit_external,
	.run = run_external,
};
