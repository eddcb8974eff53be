#include "daemon/jobs/tuning/job_workers.h"

#include <inttypes.h>
#include <math.h>

#include "base/directory.h"
#include "base/file.h"
#include "daemon/jobs/tuning/toolchain.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/scratch.h"

/* About as long as another engine's play-off holds a lock. */
#define PLAYOFF_LOCK_SECONDS 3

/* A private engine has no log, so it is the job that tells of a gap that nobody chose. */
static int check_confinement(const struct settings *settings, const struct job_plan *plan,
			     struct job *job, struct error *err)
{
	const char *gap = confinement_gap(settings);

	if ((!plan->resolved.shared->built_in || plan->spec.compiler) &&
	    confinement_check_owner(settings, job->owner, err) < 0)
		return failure(err);
	if (!gap || settings->confine.mode != CONFINE_AUTO)
		return confinement_check(settings, err);
	job->unconfined = job_hold_string(job, gap);
	return 0;
}

/* A stuck lock must not eat a whole budget. */
static double lock_wait_of(const struct settings *settings, double budget)
{
	return budget > 0 ? fmin(settings->lock_wait, fmax(budget / 3, PLAYOFF_LOCK_SECONDS))
			  : settings->lock_wait;
}

/* Root and the engine's own user can read whatever the engine can. */
static bool has_trusted_owner(const struct job *job)
{
	return !job_is_inbound(job) && (job->owner == 0 || job->owner == geteuid());
}

int job_workers_start(struct job_workers *workers, struct engine *engine, struct job *job,
		      struct job_plan *plan, struct tuning *tuning, struct error *err)
{
	const struct settings *settings = engine->settings;
	const struct job_spec *spec = &plan->spec;
	bool is_built_in = plan->resolved.shared->built_in;
	autofree char *name = format_string("%" PRIu64, job->id);

	if (check_confinement(settings, plan, job, err) < 0 ||
	    scratch_make(engine, name, &workers->scratch, err) < 0)
		return failure(err);
	workers->locking =
		(struct locking){ settings, lock_wait_of(settings, plan->limits.budget), false };
	workers->config = (struct worker_config){
		.settings = settings,
		.workload = plan->workload,
		.device = plan->resolved.device,
		.store = store_dir(engine->store),
		.scratch = workers->scratch,
		.cache = plan->cache,
		.seed = (uint64_t)spec->seed,
		.timeout = plan->limits.trial_timeout,
		.locking = &workers->locking,
		.compiler = plan->resolved.device->kind->is_host ? spec->compiler : NULL,
		/* A built-in task may run unconfined, and a search path could add code to it. */
		.environment = is_built_in && !has_trusted_owner(job) ? NULL : spec->environment,
		.trusts_caller = has_trusted_owner(job),
		/* Built-in tasks use nothing but the C library. */
		.tracker = is_built_in ? NULL : &workers->tracker,
	};
	tuning->measurer = &workers->measurer.measurer;
	if (job_toolchain_settle(plan, &workers->config, engine->store, &tuning->cancel, err) < 0)
		return failure(err);
	return worker_measurer_init(&workers->measurer, &workers->config, err);
}

void job_workers_free(struct job_workers *workers)
{
	worker_measurer_free(&workers->measurer);
	tracker_free(&workers->tracker);
	if (workers->scratch)
		directory_remove(workers->scratch);
	free(workers->scratch);
}
