#include "daemon/jobs/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "daemon/fleet/fleet.h"
#include "daemon/jobs/ask_tell.h"
#include "daemon/jobs/recorder.h"
#include "daemon/jobs/replay.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/toolchain.h"
#include "daemon/pull/pull.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/devices.h"
#include "daemon/workers/measurer.h"
#include "store/replication/sharing.h"

/* About as long as another engine's play-off holds a lock. */
#define PLAYOFF_LOCK_SECONDS 3

struct job_run {
	struct engine *engine;
	uint64_t id;
	json_t *status; /* as it was at the start */
	json_t *request;
	json_t *ending; /* what the last status gains */
	const char *state;
	struct job_plan spec;
	struct recorder recorder;
	struct cancel_token cancel;
};

static void job_run_free(struct job_run *job)
{
	recorder_free(&job->recorder);
	job_plan_free(&job->spec);
	json_decref(job->status);
	json_decref(job->request);
	json_decref(job->ending);
}

bool job_has_ended(const json_t *status)
{
	const char *state = json_get_string(status, "state");

	return !streq(state, "queued") && !streq(state, "running");
}

int job_check_owner(const json_t *status, const struct caller *caller, struct error *err)
{
	if (caller->is_admin || json_get_integer(status, "owner") == caller->uid)
		return 0;
	return fail(err, ERR_FORBIDDEN, "job %" PRId64 " is another user's",
		    json_get_integer(status, "id"));
}

int job_withdraw(struct txn *txn, const json_t *status)
{
	return job_is_sent(status) ? sharing_add_withdrawal(txn, job_errand(status)) : 0;
}

int job_end(struct txn *txn, uint64_t id, const char *state, json_t *changes)
{
	autojson *status = NULL;

	if (jobs_get(txn, id, &status) < 0 ||
	    (json_object_get(status, "leases") &&
	     json_put(changes, "leases", json_array(), txn->err) < 0) ||
	    json_put(changes, "state", json_string(state), txn->err) < 0 ||
	    jobs_update(txn, id, changes) < 0)
		return failure(txn->err);
	return jobs_dequeue(txn, id);
}

static int mark_running(struct txn *txn, void *context)
{
	struct job_run *job = context;
	autojson *changes = json_pack("{s:s}", "state", "running");

	json_decref(STEAL(job->status));
	json_decref(STEAL(job->request));
	if (jobs_get(txn, job->id, &job->status) < 0)
		return failure(txn->err);
	if (job_has_ended(job->status))
		return 0;
	if (jobs_get_request(txn, job->id, &job->request) < 0)
		return failure(txn->err);
	return jobs_update(txn, job->id, changes);
}

static int run_tuning(struct job_run *job, struct tuning tuning, struct error *err)
{
	const struct job_plan *spec = &job->spec;
	struct recorder *recorder = &job->recorder;
	struct config champion;
	int found = recorder_stored_config(recorder, &champion, err);

	if (found < 0 || recorder_open_series(recorder, err) < 0)
		return failure(err);
	tuning.champion = found ? &champion : NULL;
	tuning.trials =
		spec->trials > 0
			? (size_t)MAX(spec->trials - recorder->tried - recorder->inherited, 0)
			: SIZE_MAX;
	if (spec->method == METHOD_MEASURED)
		return tune(&tuning, err);
	if (spec->method == METHOD_RECORDED)
		return replay_run(recorder, &tuning, err);
	return desk_serve(recorder, &tuning, job->status, err);
}

static json_t *side_to_json(const struct workload *workload, const struct config *config,
			    const struct outcome *outcome)
{
	autojson *side = json_pack("{s:o}", "config", config_to_json(workload, config));

	return json_object_update_new(side, outcome_to_json(outcome)) < 0 ? NULL : STEAL(side);
}

static int run_bench(struct job_run *job, const struct tuning *tuning, struct error *err)
{
	const struct workload *workload = job->spec.workload;
	struct race_result result;
	struct config config, base;
	int found;

	if (filter_default(&job->spec.filter, workload, &base, err) < 0)
		return failure(err);
	found = job->spec.config ? job_plan_given_config(&job->spec, &config, err)
				 : recorder_stored_config(&job->recorder, &config, err);
	if (found < 0)
		return found;
	if (!found && !job->spec.config)
		return fail(err, ERR_NO_ANSWER,
			    "nothing is stored for this workload; tune it, or give a --config");
	if (tune_compare(tuning, &config, &result, err) < 0)
		return failure(err);
	for (int i = 0; i < 2; i++)
		if ((result.failed < 0 || result.failed == i) &&
		    recorder_keep_finding(&job->recorder, i ? &config : &base, &result.outcomes[i],
					  err) < 0)
			return failure(err);
	if (result.failed >= 0)
		return fail(err, ERR_FAILED, "the %s failed, as %s: %s",
			    result.failed ? "config" : "default",
			    trial_status_name(result.outcomes[result.failed].status),
			    result.outcomes[result.failed].reason);
	return json_put(job->ending, "result",
			json_pack("{s:f, s:o, s:o}", "speedup", 1 / result.outcomes[1].ratio,
				  "candidate", side_to_json(workload, &config, &result.outcomes[1]),
				  "default", side_to_json(workload, &base, &result.outcomes[0])),
			err);
}

/* All but the measurer, the champion and the count of trials. */
static struct tuning tuning_of(struct job_run *job)
{
	const struct job_plan *spec = &job->spec;
	struct tuning tuning = {
		.workload = spec->workload,
		.strategy = spec->strategy,
		.seed = (uint64_t)spec->seed,
		.timeout = spec->timeout,
		.cancel = job->cancel,
		.history = &job->recorder.history,
		.set_aside = &job->recorder.set_aside,
		.filter = spec->filter,
		.listed = spec->listed.count > 0 ? &spec->listed : NULL,
		.priors = &job->recorder.priors,
		.journal = &job->recorder.journal,
	};

	if (spec->budget > 0)
		tuning.cancel.deadline = job->recorder.started + spec->budget;
	return tuning;
}

/* A stuck lock must not eat a whole budget. */
static double lock_wait_of(const struct job_plan *spec, const struct settings *settings)
{
	return spec->budget > 0
		       ? fmin(settings->lock_wait, fmax(spec->budget / 3, PLAYOFF_LOCK_SECONDS))
		       : settings->lock_wait;
}

/* Root and the engine's own user can read whatever the engine can. */
static bool has_trusted_owner(const struct job_run *job)
{
	int64_t owner = json_get_integer(job->status, "owner");

	return !job_is_guest(job->status) && (owner == 0 || owner == geteuid());
}

static int measure(struct job_run *job, const char *scratch, struct error *err)
{
	struct job_plan *spec = &job->spec;
	bool is_built_in = spec->resolved.shared->built_in;
	CLEANUP(tracker_free) struct dependency_tracker tracker = { 0 };
	const struct settings *settings = job->recorder.settings;
	struct locking locking = { settings, lock_wait_of(spec, settings), false };
	const struct worker_config shop = {
		.settings = settings,
		.workload = spec->workload,
		.device = spec->resolved.device,
		.store = store_dir(job->engine->store),
		.scratch = scratch,
		.cache = spec->cache,
		.seed = (uint64_t)spec->seed,
		.timeout = spec->timeout,
		.locking = &locking,
		.compiler =
			streq(spec->resolved.device->backend, CPU_DEVICE) ? spec->compiler : NULL,
		/* A built-in task may run unconfined, and a search path could add code to it. */
		.environment = is_built_in && !has_trusted_owner(job) ? NULL : spec->environment,
		.trusts_caller = has_trusted_owner(job),
		/* Built-in tasks use nothing but the C library. */
		.tracker = is_built_in ? NULL : &tracker,
	};
	CLEANUP(worker_measurer_free) struct worker_measurer marshal = { 0 };
	struct tuning tuning = tuning_of(job);

	tuning.measurer = &marshal.measurer;
	if (job_toolchain_settle(spec, &shop, job->engine->store, &tuning.cancel, err) < 0 ||
	    worker_measurer_init(&marshal, &shop, err) < 0)
		return failure(err);
	return spec->is_bench ? run_bench(job, &tuning, err) : run_tuning(job, tuning, err);
}

static int run_external(struct job_run *job, struct error *err)
{
	if (job_plan_read(job->engine, job->request, &job->spec, err) < 0 ||
	    (job->spec.method == METHOD_RECORDED && replay_list(&job->spec, err) < 0))
		return failure(err);
	return run_tuning(job, tuning_of(job), err);
}

/* A private engine has no log, so it is the job that tells of a gap that nobody chose. */
static int heed_confinement(struct job_run *job, struct error *err)
{
	const struct settings *settings = job->recorder.settings;
	const char *gap = confinement_gap(settings);

	if ((!job->spec.resolved.shared->built_in || job->spec.compiler) &&
	    confinement_check_owner(settings, job->recorder.owner, err) < 0)
		return failure(err);
	if (gap && settings->confine.mode == CONFINE_AUTO)
		return json_put(job->ending, "unconfined", json_string(gap), err);
	return confinement_check(settings, err);
}

static int carry_out(struct job_run *job, struct error *err)
{
	struct engine *engine = job->engine;
	autofree char *scratch = NULL;
	char name[32];
	int status;

	if (streq(json_get_string(job->status, "kind"), "pull"))
		return pull_run(engine, job->id, job->request, &job->cancel, job->ending, err);
	if (streq(json_get_string(job->status, "backend"), EXTERNAL_BACKEND))
		return run_external(job, err);
	/* A private engine has only just looked. */
	if (!engine->is_private &&
	    devices_probe(engine->devices, json_get_string(job->status, "backend"), err) < 0)
		return failure(err);
	if (job_plan_read(engine, job->request, &job->spec, err) < 0)
		return failure(err);
	snprintf(name, sizeof(name), "%" PRIu64, job->id);
	if (heed_confinement(job, err) < 0 || scratch_make(engine, name, &scratch, err) < 0)
		return failure(err);
	status = measure(job, scratch, err);
	directory_remove(scratch);
	return status;
}

static int record_end(struct txn *txn, void *context)
{
	struct job_run *job = context;

	return job_end(txn, job->id, job->state, job->ending);
}

static int conclude(struct job_run *job, int status, struct error *err)
{
	bool cancelled = *job->cancel.stop == STOP_SOON;
	autojson *problem = status < 0 && !cancelled ? error_to_json(err) : json_object();

	job->state = cancelled ? "cancelled" : status < 0 ? "failed" : "done";
	log_info("job %" PRIu64 " %s%s%s", job->id, job->state,
		 json_object_size(problem) ? ": " : "",
		 json_object_size(problem) ? err->message : "");
	if (json_object_update(job->ending, problem) < 0)
		return fail_memory(err);
	if (recorder_sum_up(&job->recorder, job->ending, err) < 0)
		return failure(err);
	return store_write(job->engine->store, record_end, job, err);
}

int job_run(struct engine *engine, uint64_t id, const atomic_int *stop, struct error *err)
{
	CLEANUP(job_run_free)
	struct job_run job = {
		.engine = engine,
		.id = id,
		.ending = json_object(),
		.cancel = { INFINITY, stop, STOP_SOON },
	};
	int status;

	if (store_write(engine->store, mark_running, &job, err) < 0)
		return failure(err);
	if (!job.request)
		return 0;
	scheduler_announce(engine->scheduler);
	log_info("job %" PRIu64 " started: %s %s", id, json_get_string(job.status, "kind"),
		 json_get_string(job.status, "task"));
	recorder_init(&job.recorder, engine, id, job.status, &job.spec);
	status = carry_out(&job, err);
	/* A service keeps the job, and takes it up again until there is room. */
	if (status == ERR_NO_SPACE && *stop == STOP_NONE && !engine->is_private)
		return status;
	return status < 0 && *stop == STOP_NOW ? 0 : conclude(&job, status, err);
}
