#include "daemon/jobs/runner.h"

#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "daemon/engine/job_changes.h"
#include "daemon/workers/devices.h"
#include "store/records/jobs.h"

static void job_run_free(struct job_run *run)
{
	recorder_free(&run->recorder);
	job_plan_free(&run->plan);
	job_free(&run->job);
	json_decref(run->request);
}

static int record_start(struct txn *txn, void *context)
{
	struct job_run *run = context;

	json_decref(STEAL(run->request));
	if (jobs_load(txn, run->job.id, &run->job) < 0)
		return failure(txn->err);
	if (job_is_finished(&run->job))
		return 0;
	if (jobs_get_request(txn, run->job.id, &run->request) < 0)
		return failure(txn->err);
	return jobs_save_as(txn, &run->job, JOB_RUNNING);
}

static int make_plan(struct job_run *run, struct error *err)
{
	struct engine *engine = run->engine;

	/* A driver or a compiler may have changed since a service last looked. */
	if ((!engine->is_private && run->job.method == METHOD_MEASURED &&
	     devices_probe(engine->devices, run->job.backend, err) < 0) ||
	    job_plan_make(engine, run->request, &run->plan, err) < 0)
		return failure(err);
	recorder_set_tuning(&run->recorder, run->cancel);
	return 0;
}

/* The stored status has the job's progress, and gains its results. */
static int record_end(struct txn *txn, void *context)
{
	const struct job *ended = context;
	autojob job = { 0 };

	if (jobs_load(txn, ended->id, &job) < 0)
		return failure(txn->err);
	if (job_is_finished(&job))
		return 0;
	job.elapsed = ended->elapsed;
	if (job_set_best(&job, &ended->best, txn->err) < 0)
		return failure(txn->err);
	job.result = ended->result;
	job.packages = ended->packages;
	job.error = ended->error;
	job.warning = ended->warning;
	job.unconfined = ended->unconfined;
	return jobs_save_as(txn, &job, ended->state);
}

static int finish(struct job_run *run, bool has_failed, struct error *err)
{
	enum job_state state = has_failed ? JOB_FAILED : JOB_DONE;
	struct job *job = &run->job;

	if (*run->cancel.stop == STOP_SOON)
		state = JOB_CANCELLED;
	if (state == JOB_FAILED) {
		job_set_error(job, err);
		log_info("job %" PRIu64 " failed: %s", job->id, err->message);
	} else {
		log_info("job %" PRIu64 " %s", job->id, job_state_name(state));
	}
	if (job_set_state(job, state, err) < 0 || recorder_sum_up(&run->recorder, err) < 0)
		return failure(err);
	return store_write(run->engine->store, record_end, job, err);
}

int job_run(struct engine *engine, uint64_t id, const struct job_kind *kind, const atomic_int *stop,
	    struct error *err)
{
	CLEANUP(job_run_free)
	struct job_run run = {
		.engine = engine,
		.job.id = id,
		.cancel = { INFINITY, stop, STOP_SOON },
		.plan.is_search = kind->is_search,
	};
	int status;

	if (store_write(engine->store, record_start, &run, err) < 0)
		return failure(err);
	if (job_is_finished(&run.job))
		return 0;
	job_changes_announce(engine->job_changes);
	log_info("job %" PRIu64 " started: %s %s", id, kind->name,
		 run.job.task ? run.job.task : "");
	recorder_init(&run.recorder, engine, &run.job, &run.plan);
	status = kind->methods && make_plan(&run, err) < 0 ? failure(err) : kind->run(&run, err);
	/* A service keeps the job, and takes it up again until there is room. */
	if (status == ERR_NO_SPACE && *stop == STOP_NONE && !engine->is_private)
		return status;
	return status < 0 && *stop == STOP_NOW ? 0 : finish(&run, status < 0, err);
}
