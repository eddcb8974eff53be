#include "daemon/jobs/tuning/recorder.h"

#include <stdio.h>

#include "daemon/engine/job_changes.h"
#include "daemon/engine/metrics.h"
#include "daemon/jobs/tuning/current_answer.h"
#include "daemon/workers/confinement.h"
#include "store/records/jobs.h"
#include "store/records/recorded_tasks.h"
#include "store/records/tasks.h"
#include "store/records/tuned_range.h"
#include "store/replication/sharing.h"

/* Raise it when times taken the new way can no longer be compared with stored ones. */
#define METHOD_VERSION 1

struct writing {
	struct recorder *recorder;
	struct job_commit commit;
	size_t served; /* of a play-off */
	const struct nearby_check *nearby;
};

/* Figures have a ratio only if both are above zero. */
static double gain(const struct recorder *recorder, const struct observation *base,
		   const struct observation *other)
{
	if (!observation_succeeded(base) || !observation_succeeded(other) ||
	    (recorder->plan->workload->task->goal != GOAL_TIME &&
	     !(base->figure > 0 && other->figure > 0)))
		return 0;
	return base->score / other->score;
}

double recorder_speedup(const struct recorder *recorder, const struct config *config)
{
	const struct observation *own;
	struct config base;
	struct error ignored;

	if (workload_default(recorder->plan->workload, &base, &ignored) < 0)
		return 0;
	own = history_find(&recorder->history, &base);
	return gain(recorder, own ? own : history_find(&recorder->set_aside, &base),
		    history_find(&recorder->history, config));
}

static const struct observation *first_success(const struct recorder *recorder)
{
	if (recorder->had_success)
		return history_find(&recorder->history, &recorder->first_success);
	for (size_t i = recorder->reused_count; i < recorder->history.count; i++)
		if (observation_succeeded(&recorder->history.items[i]))
			return &recorder->history.items[i];
	return NULL;
}

/* Its config is held by @job. */
static struct job_leader find_leader(const struct recorder *recorder, struct job *job)
{
	const struct workload *workload = recorder->plan->workload;
	const struct observation *best;
	struct config config;
	double speedup;

	if (history_leaders(&recorder->history, &best, 1) == 0)
		return (struct job_leader){ 0 };
	config = history_config(&recorder->history, best);
	speedup = recorder_speedup(recorder, &config);
	return (struct job_leader){
		job_hold(job, config_to_json(workload, &config)),
		{ .seconds = best->seconds,
		  .speedup = speedup,
		  .reported = workload->task->is_external,
		  .has_figure = workload->task->goal != GOAL_TIME,
		  .figure = best->figure },
		speedup > 0 ? 0 : gain(recorder, first_success(recorder), best),
	};
}

/* A replay only widens a task, or the answers for other machines could fall outside its space. */
static int store_task(struct txn *txn, const struct recorder *recorder)
{
	const struct task *task = recorder->plan->workload->task;

	/* An inbound job's task is its sender's to share. */
	if (job_is_inbound(recorder->job))
		return 0;
	if ((recorder->plan->method == METHOD_RECORDED
		     ? recorded_task_store(txn, task->definition, recorder->job->owner)
		     : tasks_put(txn, task, recorder->job->owner, true)) < 0)
		return failure(txn->err);
	return recorder->series.is_shared ? sharing_add_task(txn, task->name, task->backend) : 0;
}

static int save_progress(struct txn *txn, const struct recorder *recorder, struct job *job)
{
	job->elapsed = clock_now() - recorder->started;
	job->leader = find_leader(recorder, job);
	/* A stored task is replaced only by one that has been seen to work. */
	if (job_has_leader(job) && !recorder->plan->resolved.shared->built_in &&
	    !recorder->has_stored_task && store_task(txn, recorder) < 0)
		return failure(txn->err);
	/* A range has as many leaders as sizes. */
	if (job_plan_has_range(recorder->plan))
		job->leader = (struct job_leader){ 0 };
	return jobs_save(txn, job);
}

static int64_t count_failures(const struct job_commit *commit)
{
	int64_t failures = 0;

	for (size_t i = 0; i < commit->count; i++)
		failures += commit->trials[i].outcome.status != TRIAL_OK;
	return failures;
}

uint32_t recorder_terms(const struct recorder *recorder)
{
	return recorder->plan->method == METHOD_MEASURED ? confinement_hash(recorder->settings) : 0;
}

static int write_trials(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct recorder *recorder = writing->recorder;
	const struct job_commit *commit = &writing->commit;
	autojob job = { 0 };

	for (size_t i = 0; i < commit->count; i++) {
		struct trial trial = commit->trials[i];

		trial.terms = recorder_terms(recorder);
		if (current_answer_note_loss(txn, recorder->plan, recorder->job->id, &trial) < 0 ||
		    series_add_trial(txn, &recorder->series, &trial, recorder->job->id,
				     commit->budgeted ? (uint64_t)recorder->tried + i
						      : NOT_LISTED) < 0)
			return failure(txn->err);
	}
	if (jobs_load(txn, recorder->job->id, &job) < 0)
		return failure(txn->err);
	job.tried = recorder->tried + commit->budgeted * (int64_t)commit->count;
	job.failed = recorder->failed + commit->budgeted * count_failures(commit);
	if (commit->leases) {
		job_set_leases(&job, commit->leases, commit->lease_count);
		job.leases_issued = commit->leases_issued;
	}
	if (commit->note)
		job.note = commit->note;
	return save_progress(txn, recorder, &job);
}

int recorder_commit(struct recorder *recorder, const struct job_commit *commit, struct error *err)
{
	struct writing writing = { .recorder = recorder, .commit = *commit };
	int64_t count = (int64_t)commit->count, failures = count_failures(commit);

	if (store_write(recorder->engine->store, write_trials, &writing, err) < 0)
		return failure(err);
	for (size_t i = 0; i < commit->count; i++)
		metrics_count_trial(commit->trials[i].outcome.status);
	recorder->has_stored_task |= failures < count;
	recorder->tried += commit->budgeted * count;
	recorder->failed += commit->budgeted * failures;
	job_changes_announce(recorder->engine->job_changes);
	return 0;
}

static int keep_trial(struct trial_sink *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	return recorder_commit(
		CONTAINER_OF(self, struct recorder, sink),
		&(struct job_commit){ .trials = trial, .count = 1, .budgeted = budgeted }, err);
}

static int write_playoff(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct recorder *recorder = writing->recorder;
	const struct playoff_result playoff_result = { writing->commit.trials,
						       writing->commit.count, writing->served,
						       recorder->plan->spec.filter };

	for (size_t i = 0; i < playoff_result.count; i++)
		if (current_answer_note_loss(txn, recorder->plan, recorder->job->id,
					     &playoff_result.places[i]) < 0)
			return failure(txn->err);
	return series_add_playoff(txn, &recorder->series, &playoff_result, recorder->job->id);
}

static int keep_playoff(struct trial_sink *self, const struct trial *places, size_t count,
			size_t served, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, sink);
	struct writing writing = { recorder,
				   { .trials = places, .count = count },
				   .served = served };

	return store_write(recorder->engine->store, write_playoff, &writing, err);
}

static int write_nearby(struct txn *txn, void *context)
{
	const struct writing *writing = context;

	return series_add_nearby(txn, &writing->recorder->series, writing->nearby);
}

static int keep_nearby(struct trial_sink *self, const struct nearby_check *check, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, sink);

	return store_write(recorder->engine->store, write_nearby,
			   &(struct writing){ recorder, .nearby = check }, err);
}

static int find_nearby(struct trial_sink *self, struct nearby_check *check, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, sink);
	autotxn txn = { 0 };

	return store_read(recorder->engine->store, &txn, err) < 0
		       ? failure(err)
		       : series_find_nearby(&txn, &recorder->series, check);
}

void recorder_init(struct recorder *recorder, struct engine *engine, struct job *job,
		   struct job_plan *plan)
{
	*recorder = (struct recorder){
		.sink = { keep_trial, keep_playoff, keep_nearby, find_nearby },
		.engine = engine,
		.settings = engine->settings,
		.job = job,
		.plan = plan,
		/* Storing another user's kernel could make it this user's to read. */
		.has_stored_task = job->has_task_owner,
		.started = clock_now() - job->elapsed,
		.tried = job->tried,
		.failed = job->failed,
	};
}

void recorder_set_tuning(struct recorder *recorder, struct cancel_token cancel)
{
	const struct job_plan *plan = recorder->plan;

	if (plan->limits.budget > 0)
		cancel.deadline = recorder->started + plan->limits.budget;
	recorder->tuning = (struct tuning){
		.workload = plan->workload,
		.strategy = plan->strategy,
		.seed = (uint64_t)plan->spec.seed,
		.timeout = plan->limits.trial_timeout,
		.cancel = cancel,
		.history = &recorder->history,
		.set_aside = &recorder->set_aside,
		.filter = plan->spec.filter,
		.priors = &recorder->priors,
		.sink = &recorder->sink,
		.warning = &recorder->job->warning,
	};
}

void recorder_free(struct recorder *recorder)
{
	history_free(&recorder->history);
	history_free(&recorder->set_aside);
	priors_free(&recorder->priors);
}

static int read_answer(const struct recorder *recorder, struct query query, struct answer *out,
		       struct error *err)
{
	autotxn txn = { 0 };

	if (store_read(recorder->engine->store, &txn, err) < 0)
		return failure(err);
	return current_answer_find(&txn, &query, out);
}

/* The other cache method's winner is a good guess too, and `get` may be serving it. */
int recorder_stored_config(const struct recorder *recorder, struct config *out,
			   struct timing *own_timing, struct error *err)
{
	struct query query = job_plan_query(recorder->plan);
	autoanswer answer = { 0 };
	int found;

	query.takes_unchecked = recorder->plan->is_search;
	found = read_answer(recorder, query, &answer, err);
	if (found > 0 && own_timing && answer_is_exact(&answer))
		*own_timing = answer.timing;
	query.cache = CACHE_ANY;
	if (found == 0)
		found = read_answer(recorder, query, &answer, err);
	if (found > 0 &&
	    workload_read_config(recorder->plan->workload, answer.config, out, err) < 0)
		return failure(err);
	return found;
}

/* What compiles and runs an external task is its client's to name, in the task's version. */
struct setup recorder_setup(const struct recorder *recorder, char method[MAX_METHOD_BYTES])
{
	const struct job_plan *plan = recorder->plan;
	const char *prefix = job_plan_has_range(plan) ? RANGE_METHOD_PREFIX : "";
	const struct device *device = plan->resolved.device;
	bool cold = plan->cache != CACHE_WARM;
	struct setup setup = { plan->resolved.target->text,
			       "",
			       "",
			       method_name(plan->method),
			       .cache = plan->cache,
			       .source = plan->workload->task->source_hash };

	/* Its scores are ratios, which cannot be compared with plain reported times. */
	if (plan->method == METHOD_REPORTED && plan->spec.race)
		setup.method = "raced";
	snprintf(method, MAX_METHOD_BYTES, "%s%s", prefix, setup.method);
	setup.method = method;
	if (plan->method != METHOD_MEASURED)
		return setup;
	snprintf(method, MAX_METHOD_BYTES, "%s%s%s%s/%d", prefix, cache_mode_name(plan->cache),
		 cold ? ":" : "", cold ? device->flush : "", METHOD_VERSION);
	setup.compiler = device->compiler;
	setup.driver = device->driver;
	return setup;
}

int recorder_open_series(struct txn *txn, struct recorder *recorder)
{
	char method[MAX_METHOD_BYTES];
	const struct setup setup = recorder_setup(recorder, method);

	return series_open(txn, recorder->plan->workload, &setup, &recorder->series);
}

int recorder_write_start(struct txn *txn, struct recorder *recorder)
{
	char method[MAX_METHOD_BYTES];
	const struct setup setup = recorder_setup(recorder, method);
	const struct workload *workload = recorder->plan->workload;
	autojob job = { 0 };
	struct config preset;
	struct error ignored;

	if (jobs_load(txn, recorder->job->id, &job) < 0)
		return failure(txn->err);
	recorder->reused_count = recorder->history.count;
	job.reused = MAX((int64_t)recorder->reused_count + recorder->reused_at_other_sizes -
				 job.tried - job.fleet.inherited,
			 0);
	job.setup = job_hold(&job, json_pack("{s:o, s:s, s:o, s:o, s:s}", "target",
					     json_text(setup.target), "source",
					     digest_hex(&setup.source).string, "compiler",
					     json_text(setup.compiler), "driver",
					     json_text(setup.driver), "method", setup.method));
	if (has_many_params(workload) && workload_default(workload, &preset, &ignored) == 0)
		job.default_config = job_hold(&job, config_to_json(workload, &preset));
	return save_progress(txn, recorder, &job);
}

static int write_finding(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	struct recorder *recorder = writing->recorder;
	struct trial trial = *writing->commit.trials;
	const struct series *series = &recorder->series;

	trial.terms = recorder_terms(recorder);
	if (current_answer_note_loss(txn, recorder->plan, recorder->job->id, &trial) < 0 ||
	    recorder_open_series(txn, recorder) < 0)
		return failure(txn->err);
	return trial.outcome.varies
		       ? series_add_variation(txn, series, &trial.config)
		       : series_add_trial(txn, series, &trial, recorder->job->id, NOT_LISTED);
}

int recorder_commit_finding(struct recorder *recorder, const struct config *config,
			    const struct outcome *outcome, struct error *err)
{
	const struct trial trial = { .config = *config, .outcome = *outcome };
	struct writing writing = { .recorder = recorder, .commit.trials = &trial };

	if (outcome->status != TRIAL_WRONG && !outcome->varies)
		return 0;
	return store_write(recorder->engine->store, write_finding, &writing, err);
}

static bool lacks_reference(const struct recorder *recorder)
{
	const struct workload *workload = recorder->plan->workload;
	const struct observation *base;
	struct config config;
	struct error ignored;

	if (task_knows_outputs(workload->task) || workload->task->is_external)
		return false;
	if (workload_default(workload, &config, &ignored) < 0)
		return true;
	/* A default that the filter rules out is in the history only if it failed. */
	base = history_find(&recorder->history, &config);
	return (base || job_plan_allows(recorder->plan, &config)) && !observation_succeeded(base);
}

static bool is_listed(const struct job_plan *plan, const struct answer *answer)
{
	struct config config;
	struct error ignored;

	return workload_read_config(plan->workload, answer->config, &config, &ignored) == 0 &&
	       job_plan_allows(plan, &config);
}

int recorder_sum_up(const struct recorder *recorder, struct error *err)
{
	struct job *job = recorder->job;
	const struct job_plan *plan = recorder->plan;
	const struct job_leader leader = find_leader(recorder, job);
	autoanswer stored = { 0 };
	struct answer best;
	int found;

	job->elapsed = clock_now() - recorder->started;
	if (!leader.config)
		return 0;
	found = read_answer(recorder, job_plan_query(plan), &stored, err);
	if (found <= 0)
		return found;
	best = stored;
	/* The store knows nothing of the job's list, and may answer with a config outside it. */
	if (config_set_count(&plan->listed) > 0 && !is_listed(plan, &best)) {
		best.config = leader.config;
		best.timing = leader.timing;
		best.json = NULL;
	}
	if (lacks_reference(recorder))
		job->warning = "with no reference and no working default, the first config that "
			       "ran was taken to be right";
	return job_set_best(job, &best, err);
}
