#include "daemon/jobs/recorder.h"
#include "daemon/workers/confinement.h"

#include <stdio.h>

#include "daemon/engine/metrics.h"
#include "daemon/fleet/fleet.h"
#include "daemon/jobs/priors.h"
#include "daemon/jobs/reuse.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/jobs/served.h"
#include "formats/recordings/task.h"
#include "store/records/jobs.h"
#include "store/records/privacy.h"
#include "store/records/tasks.h"
#include "store/replication/sharing.h"

/* Raise it when times taken the new way can no longer be compared with stored ones. */
#define METHOD_VERSION 1

struct writing {
	struct recorder *recorder;
	struct entry entry;
	size_t served; /* of a play-off */
};

/* Figures have a ratio only if both are above zero. */
static double gain(const struct recorder *recorder, const struct observation *base,
		   const struct observation *other)
{
	if (!observation_succeeded(base) || !observation_succeeded(other) ||
	    (recorder->spec->workload->task->goal != GOAL_TIME &&
	     !(base->figure > 0 && other->figure > 0)))
		return 0;
	return base->score / other->score;
}

double recorder_speedup(const struct recorder *recorder, const struct config *config)
{
	const struct observation *own;
	struct config base;
	struct error ignored;

	if (workload_default(recorder->spec->workload, &base, &ignored) < 0)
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

static json_t *observation_to_json(const struct recorder *recorder,
				   const struct observation *success)
{
	const struct workload *workload = recorder->spec->workload;
	double speedup = recorder_speedup(recorder, &success->config);
	bool is_time = workload->task->goal == GOAL_TIME;

	return json_pack("{s:o, s:o, s:o*, s:o, s:o*}", "config",
			 config_to_json(workload, &success->config), "seconds",
			 is_time ? json_real(success->seconds) : json_null(), "figure",
			 is_time ? NULL : json_real(success->figure), "speedup",
			 speedup > 0 ? json_real(speedup) : json_null(), "reported",
			 workload->task->is_external ? json_true() : NULL);
}

static json_t *leader_to_json(const struct recorder *recorder)
{
	const struct observation *best;
	autojson *leader = NULL;
	double over_first;

	if (history_leaders(&recorder->history, &best, 1) == 0)
		return json_null();
	leader = observation_to_json(recorder, best);
	over_first = gain(recorder, first_success(recorder), best);
	if (json_get_number(leader, "speedup") == 0 && over_first > 0 &&
	    json_object_set_new(leader, "gain_over_first", json_real(over_first)) < 0)
		return NULL;
	return STEAL(leader);
}

/* A replay only widens a task, or the answers for other machines could fall outside its space. */
static int store_task(struct txn *txn, const struct recorder *recorder)
{
	const struct task *task = recorder->spec->workload->task;

	/* A guest's task is its sender's to share. */
	if (recorder->errand)
		return 0;
	if ((recorder->spec->method == METHOD_RECORDED
		     ? recorded_task_store(txn, task->bundle, recorder->owner)
		     : tasks_put(txn, task, recorder->owner, true)) < 0)
		return failure(txn->err);
	return recorder->series.is_shared ? sharing_add_task(txn, task->name, task->backend) : 0;
}

static int write_progress(struct txn *txn, const struct recorder *recorder, int64_t tried,
			  int64_t failed, json_t *more)
{
	const struct shared_task *shared = recorder->spec->resolved.shared;
	autojson *changes = json_pack(
		"{s:I, s:I, s:f, s:o}", "tried", (json_int_t)tried, "failed", (json_int_t)failed,
		"elapsed", clock_now() - recorder->started, "leader", leader_to_json(recorder));

	if (more && json_object_update(changes, more) < 0)
		return fail_memory(txn->err);
	/* A stored task is replaced only by one that has been seen to work. */
	if (!shared->built_in && json_is_object(json_object_get(changes, "leader")) &&
	    !recorder->has_stored_task && store_task(txn, recorder) < 0)
		return failure(txn->err);
	return jobs_update(txn, recorder->job, changes);
}

static int64_t count_failures(const struct entry *entry)
{
	int64_t failures = 0;

	for (size_t i = 0; i < entry->count; i++)
		failures += entry->trials[i].outcome.status != TRIAL_OK;
	return failures;
}

uint32_t recorder_terms(const struct recorder *recorder)
{
	return recorder->spec->method == METHOD_MEASURED ? confinement_terms(recorder->settings)
							 : 0;
}

static int write_trials(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct recorder *recorder = writing->recorder;
	const struct entry *entry = &writing->entry;

	for (size_t i = 0; i < entry->count; i++) {
		struct trial trial = entry->trials[i];

		trial.terms = recorder_terms(recorder);
		if (note_withdrawal(txn, recorder->spec, recorder->job, &trial) < 0 ||
		    series_add_trial(txn, &recorder->series, &trial, recorder->job,
				     entry->budgeted ? (uint64_t)recorder->tried + i : NOT_LISTED) <
			    0)
			return failure(txn->err);
	}
	return write_progress(
		txn, recorder, recorder->tried + entry->budgeted * (int64_t)entry->count,
		recorder->failed + entry->budgeted * count_failures(entry), entry->changes);
}

int recorder_keep(struct recorder *recorder, const struct entry *entry, struct error *err)
{
	struct writing writing = { .recorder = recorder, .entry = *entry };
	int64_t count = (int64_t)entry->count, failures = count_failures(entry);

	if (store_write(recorder->engine->store, write_trials, &writing, err) < 0)
		return failure(err);
	for (size_t i = 0; i < entry->count; i++)
		metrics_count_trial(entry->trials[i].outcome.status);
	recorder->has_stored_task |= failures < count;
	recorder->tried += entry->budgeted * count;
	recorder->failed += entry->budgeted * failures;
	scheduler_announce(recorder->engine->scheduler);
	return 0;
}

static int keep_trial(struct journal *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	return recorder_keep(CONTAINER_OF(self, struct recorder, journal),
			     &(struct entry){ .trials = trial, .count = 1, .budgeted = budgeted },
			     err);
}

static int write_playoff(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct recorder *recorder = writing->recorder;
	const struct placing placing = { writing->entry.trials, writing->entry.count,
					 writing->served, recorder->spec->filter };

	for (size_t i = 0; i < placing.count; i++)
		if (note_withdrawal(txn, recorder->spec, recorder->job, &placing.places[i]) < 0)
			return failure(txn->err);
	return series_add_playoff(txn, &recorder->series, &placing, recorder->job);
}

static int keep_playoff(struct journal *self, const struct trial *places, size_t count,
			size_t served, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, journal);
	struct writing writing = { recorder, { .trials = places, .count = count }, served };

	return store_write(recorder->engine->store, write_playoff, &writing, err);
}

struct nearby_writing {
	const struct series *series;
	const struct nearby_check *check;
};

static int write_nearby(struct txn *txn, void *context)
{
	const struct nearby_writing *writing = context;

	return series_add_nearby(txn, writing->series, writing->check);
}

static int keep_nearby(struct journal *self, const struct nearby_check *check, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, journal);

	return store_write(recorder->engine->store, write_nearby,
			   &(struct nearby_writing){ &recorder->series, check }, err);
}

static int find_nearby(struct journal *self, struct nearby_check *check, struct error *err)
{
	struct recorder *recorder = CONTAINER_OF(self, struct recorder, journal);
	autotxn txn = { 0 };

	return store_read(recorder->engine->store, &txn, err) < 0
		       ? failure(err)
		       : series_find_nearby(&txn, &recorder->series, check);
}

void recorder_init(struct recorder *recorder, struct engine *engine, uint64_t job,
		   const json_t *status, const struct job_plan *spec)
{
	*recorder = (struct recorder){
		.settings = engine->settings,
		.journal = { keep_trial, keep_playoff, keep_nearby, find_nearby },
		.engine = engine,
		.job = job,
		.spec = spec,
		.owner = (uint32_t)json_get_integer(status, "owner"),
		.started = clock_now() - json_get_number(status, "elapsed"),
		.tried = json_get_integer(status, "tried"),
		.failed = json_get_integer(status, "failed"),
		/* Storing another user's kernel could make it this user's to read. */
		.has_stored_task = json_object_get(status, TASK_OWNER_FIELD),
		.errand = job_is_guest(status) ? job_errand(status) : NULL,
		.inherited = json_get_integer(json_object_get(status, "fleet"), "inherited"),
	};
}

void recorder_free(struct recorder *recorder)
{
	history_free(&recorder->history);
	history_free(&recorder->set_aside);
	priors_free(&recorder->priors);
}

static int read_answer(const struct recorder *recorder, struct query query, json_t **out,
		       struct error *err)
{
	autotxn txn = { 0 };

	return store_read(recorder->engine->store, &txn, err) < 0 ? failure(err)
								  : find_answer(&txn, &query, out);
}

/* The other cache method's winner is a good guess too, and `get` may be serving it. */
int recorder_stored_config(const struct recorder *recorder, struct config *out, struct error *err)
{
	struct query query = query_of(recorder->spec);
	autojson *answer = NULL;
	int found;

	query.takes_unchecked = !recorder->spec->is_bench;
	found = read_answer(recorder, query, &answer, err);
	query.cache = CACHE_ANY;
	if (found == 0)
		found = read_answer(recorder, query, &answer, err);
	if (found > 0 && workload_read_config(recorder->spec->workload,
					      json_object_get(answer, "config"), out, err) < 0)
		return failure(err);
	return found;
}

/* What compiles and runs an external task is its client's to name, in the task's version. */
static struct setup setup_of(const struct job_plan *spec, char *method, size_t size)
{
	const struct device *device = spec->resolved.device;
	bool cold = spec->cache == CACHE_COLD;
	struct setup setup = {
		spec->resolved.target->text, "",	  "",
		method_name(spec->method),   spec->cache, spec->workload->task->source_hash
	};

	if (spec->method != METHOD_MEASURED)
		return setup;
	snprintf(method, size, "%s%s%s/%d", cache_mode_name(spec->cache), cold ? ":" : "",
		 cold ? device->flush : "", METHOD_VERSION);
	setup.compiler = device->compiler;
	setup.driver = device->driver;
	setup.method = method;
	return setup;
}

static int open_series(struct txn *txn, void *context)
{
	struct recorder *recorder = context;
	const struct job_plan *spec = recorder->spec;
	autojson *changes = NULL;
	char method[96];
	const struct setup setup = setup_of(spec, method, sizeof(method));

	history_free(&recorder->history);
	history_free(&recorder->set_aside);
	if (series_open(txn, spec->workload, &setup, &recorder->series) < 0)
		return failure(txn->err);
	recorder->series.errand = recorder->errand;
	if (reuse_trials(txn, recorder) < 0)
		return failure(txn->err);
	recorder->reused_count = recorder->history.count;
	changes = json_pack("{s:{s:s, s:s, s:s, s:s, s:s}, s:I}", "setup", "target", setup.target,
			    "source", digest_hex(&setup.source).string, "compiler", setup.compiler,
			    "driver", setup.driver, "method", setup.method, "reused",
			    (json_int_t)MAX((int64_t)recorder->history.count - recorder->tried -
						    recorder->inherited,
					    0));
	if (!changes)
		return fail_memory(txn->err);
	return write_progress(txn, recorder, recorder->tried, recorder->failed, changes);
}

int recorder_open_series(struct recorder *recorder, struct error *err)
{
	struct store *store = recorder->engine->store;

	if (store_write(store, open_series, recorder, err) < 0)
		return failure(err);
	if (!recorder->spec->strategy->uses_priors)
		return 0;
	return priors_load(store, &recorder->series, &recorder->priors, err);
}

static int write_finding(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	struct recorder *recorder = writing->recorder;
	struct trial trial = *writing->entry.trials;
	char method[96];
	const struct setup setup = setup_of(recorder->spec, method, sizeof(method));
	struct series series;

	trial.terms = recorder_terms(recorder);
	if (note_withdrawal(txn, recorder->spec, recorder->job, &trial) < 0 ||
	    series_open(txn, recorder->spec->workload, &setup, &series) < 0)
		return failure(txn->err);
	return trial.outcome.varies
		       ? series_add_variation(txn, &series, &trial.config)
		       : series_add_trial(txn, &series, &trial, recorder->job, NOT_LISTED);
}

int recorder_keep_finding(struct recorder *recorder, const struct config *config,
			  const struct outcome *outcome, struct error *err)
{
	const struct trial trial = { .config = *config, .outcome = *outcome };
	struct writing writing = { .recorder = recorder, .entry.trials = &trial };

	if (outcome->status != TRIAL_WRONG && !outcome->varies)
		return 0;
	return store_write(recorder->engine->store, write_finding, &writing, err);
}

static bool lacks_truth(const struct recorder *recorder)
{
	const struct workload *workload = recorder->spec->workload;
	const struct observation *base;
	struct config config;
	struct error ignored;

	if (task_knows_outputs(workload->task) || workload->task->is_external)
		return false;
	if (workload_default(workload, &config, &ignored) < 0)
		return true;
	/* A default that the filter rules out is in the history only if it failed. */
	base = history_find(&recorder->history, &config);
	return (base || job_plan_allows(recorder->spec, &config)) && !observation_succeeded(base);
}

/* The store knows nothing of the job's list, and may answer with a config that is not on it. */
static int keep_to_list(const struct recorder *recorder, const struct observation *leader,
			json_t *best, struct error *err)
{
	const struct job_plan *spec = recorder->spec;
	struct config config;

	if (spec->listed.count == 0 ||
	    (workload_read_config(spec->workload, json_object_get(best, "config"), &config, err) ==
		     0 &&
	     job_plan_allows(spec, &config)))
		return 0;
	return json_object_update_new(best, observation_to_json(recorder, leader)) < 0
		       ? fail_memory(err)
		       : 0;
}

int recorder_sum_up(const struct recorder *recorder, json_t *ending, struct error *err)
{
	const struct observation *leader;
	json_t *best = NULL;

	if (history_leaders(&recorder->history, &leader, 1) > 0 &&
	    read_answer(recorder, query_of(recorder->spec), &best, err) < 0)
		return failure(err);
	if (best && (json_put(ending, "best", best, err) < 0 ||
		     keep_to_list(recorder, leader, best, err) < 0))
		return failure(err);
	if (best && lacks_truth(recorder) &&
	    json_put(ending, "warning",
		     json_string("with no reference and no working default, the first config that "
				 "ran was taken to be right"),
		     err) < 0)
		return failure(err);
	return json_put(ending, "elapsed", json_real(clock_now() - recorder->started), err);
}
