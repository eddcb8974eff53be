#include "daemon/jobs/tuning/job_workers.h"

#include <inttypes.h>

#include "base/directory.h"
#include "daemon/workers/confinement.h"
#include "daemon/workers/scratch.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/compilers.h"
#include "task/toolchain/dependencies.h"

/* A private engine has no log, so it is the job that tells of a gap that nobody chose. */
static int check_confinement(const struct settings *settings, const struct job_plan *plan,
			     struct job *job, struct error *err)
{
	const char *gap = confinement_gap(settings);

	if ((!plan->resolved.shared->built_in || plan->spec.compiler ||
	     json_object_get(plan->spec.environment, C_LANGUAGE->variable)) &&
	    confinement_check_owner(settings, job->owner, err) < 0)
		return failure(err);
	if (!gap || settings->confine.mode != CONFINE_AUTO)
		return confinement_check(settings, err);
	job->unconfined = job_hold_string(job, gap);
	return 0;
}

/* Root and the engine's own user can read whatever the engine can. */
static bool has_trusted_owner(const struct job *job)
{
	return !job_is_inbound(job) && (job->owner == 0 || job->owner == geteuid());
}

/* The reference of a device's task is built by the engine's compilers. */
static void choose_compilers(const struct job_plan *plan, const char **commands)
{
	const struct task_compilers compilers = task_compilers_of(plan->workload->task);

	for (size_t i = 0; i < LANGUAGE_COUNT && plan->resolved.device->kind->is_host; i++)
		commands[i] = task_compiler_for(
			&compilers, &languages[i], plan->spec.compiler,
			json_get_string(plan->spec.environment, languages[i].variable));
}

static int fail_to_run(const struct worker_config *workers, const struct language *language,
		       struct error *err)
{
	const char *command = worker_config_compiler(workers, language);

	if (!workers->compilers[language->id])
		return fail(err, ERR_FAILED,
			    "the %s compiler '%s' does not run; install one, or name it in %s%s",
			    language->name, command, language->variable,
			    command == workers->settings->compiler ? " or the config file" : "");
	return fail(err, ERR_FAILED,
		    "the %s compiler '%s', from %s--compiler or %s, does not run; if it is "
		    "installed, name its directory under [confine] readable",
		    language->name, command, workers->workload->task->compiler ? "the task, " : "",
		    language->variable);
}

static int add_version(struct text *versions, const struct language *language,
		       struct worker *worker, const struct cancel_token *cancel, struct error *err)
{
	const char *command = worker_config_compiler(worker->config, language);
	autotext version = { 0 };

	if (command == worker->config->settings->compiler)
		text_add(&version, worker->config->device->compiler);
	else if (worker_compiler_version(worker, command, cancel, &version, err) < 0)
		return failure(err);
	if (version.length == 0)
		return fail_to_run(worker->config, language, err);
	text_add_further_version(versions, version.data);
	return 0;
}

static int settle_device(struct job_plan *plan, const struct worker_config *workers,
			 struct worker *worker, const struct cancel_token *cancel,
			 struct error *err)
{
	const struct task_compilers compilers = task_compilers_of(plan->workload->task);
	const struct device *device = plan->resolved.device;
	autotext versions = { 0 };
	autotext driver = { 0 };

	if (add_version(&versions, compilers.main, worker, cancel, err) < 0 ||
	    text_add_runtime(&driver, device->driver, plan->workload->task, workers->environment,
			     err) < 0)
		return failure(err);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (compilers.uses[i] && i != compilers.main->id &&
		    add_version(&versions, &languages[i], worker, cancel, err) < 0)
			return failure(err);
	return resolved_workload_set_toolchain(
		&plan->resolved,
		compiler_versions_match(versions.data, device->compiler) ? device->compiler
									 : versions.data,
		text_string(&driver), err);
}

/*
 * Gives the plan the compiler, driver and source hash that its trials belong under. The caller's
 * compiler runs only in a worker that is confined like any of the job's.
 */
static int settle_toolchain(struct job_plan *plan, const struct worker_config *workers,
			    struct store *store, const struct cancel_token *cancel,
			    struct error *err)
{
	/* In this role it loads no driver, and it starts only if it is asked something. */
	autoworker worker = { .config = workers, .role = WORKER_REFERENCE };

	if (settle_device(plan, workers, &worker, cancel, err) < 0)
		return failure(err);
	if (!workers->tracker)
		return 0;
	if (tracker_start(workers->tracker, store, plan->resolved.shared->task, &worker, cancel,
			  err) < 0)
		return failure(err);
	resolved_workload_set_source(&plan->resolved,
				     dependencies_source_hash(&workers->tracker->dependencies));
	return 0;
}

int job_workers_start(struct job_workers *workers, struct recorder *recorder, struct error *err)
{
	const struct settings *settings = recorder->settings;
	struct engine *engine = recorder->engine;
	struct job_plan *plan = recorder->plan;
	struct tuning *tuning = &recorder->tuning;
	struct job *job = recorder->job;
	const struct job_spec *spec = &plan->spec;
	bool is_built_in = plan->resolved.shared->built_in;
	autofree char *name = format_string("%" PRIu64, job->id);

	if (check_confinement(settings, plan, job, err) < 0 ||
	    scratch_make(engine, name, &workers->scratch, err) < 0)
		return failure(err);
	workers->locking =
		(struct locking){ settings, device_lock_wait(settings, plan->limits.budget),
				  false };
	workers->config = (struct worker_config){
		.settings = settings,
		.workload = plan->workload,
		.range = job_plan_has_range(plan) ? &plan->resolved.range : NULL,
		.device = plan->resolved.device,
		.store = store_dir(engine->store),
		.scratch = workers->scratch,
		.cache = plan->cache,
		.seed = (uint64_t)spec->seed,
		.timeout = plan->limits.trial_timeout,
		.locking = &workers->locking,
		/* A built-in task may run unconfined, and a search path could add code to it. */
		.environment = is_built_in && !has_trusted_owner(job) ? NULL : spec->environment,
		.trusts_caller = has_trusted_owner(job) &&
				 (!plan->workload->task->compiler ||
				  *json_get_string(spec->environment, TASK_PATHS_VARIABLE)),
		/* Built-in tasks use nothing but the C library. */
		.tracker = is_built_in ? NULL : &workers->tracker,
	};
	choose_compilers(plan, workers->config.compilers);
	tuning->measurer = &workers->measurer.measurer;
	if (settle_toolchain(plan, &workers->config, engine->store, &tuning->cancel, err) < 0)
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
