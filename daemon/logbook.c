#include "daemon/logbook.h"
#include "daemon/confinement.h"

#include <stdio.h>

#include "daemon/fleet/fleet.h"
#include "daemon/metrics.h"
#include "daemon/precedents.h"
#include "daemon/reuse.h"
#include "daemon/scheduler.h"
#include "daemon/served.h"
#include "store/jobs.h"
#include "store/privacy.h"
#include "store/recording_task.h"
#include "store/sharing.h"
#include "store/tasks.h"

/* Raise it when times taken the new way can no longer be compared with stored ones. */
#define METHOD_VERSION 1

struct writing {
	struct logbook *logbook;
	struct entry entry;
	size_t served; /* of a play-off */
};

/* Figures have a ratio only if both are above zero. */
static double gain(const struct logbook *logbook, const struct observation *base,
		   const struct observation *other)
{
	if (!observation_succeeded(base) || !observation_succeeded(other) ||
	    (logbook->order->workload->task->goal != GOAL_TIME &&
	     !(base->figure > 0 && other->figure > 0)))
		return 0;
	return base->score / other->score;
}

double logbook_speedup(const struct logbook *logbook, const struct config *config)
{
	const struct observation *own;
	struct config base;
	struct error ignored;

	if (workload_default(logbook->order->workload, &base, &ignored) < 0)
		return 0;
	own = history_find(&logbook->history, &base);
	return gain(logbook, own ? own : history_find(&logbook->set_aside, &base),
		    history_find(&logbook->history, config));
}

static const struct observation *first_success(const struct logbook *logbook)
{
	if (logbook->had_success)
		return history_find(&logbook->history, &logbook->first_success);
	for (size_t i = logbook->reused_count; i < logbook->history.count; i++)
		if (observation_succeeded(&logbook->history.items[i]))
			return &logbook->history.items[i];
	return NULL;
}

static json_t *observation_to_json(const struct logbook *logbook, const struct observation *success)
{
	const struct workload *workload = logbook->order->workload;
	double speedup = logbook_speedup(logbook, &success->config);
	bool is_time = workload->task->goal == GOAL_TIME;

	return json_pack("{s:o, s:o, s:o*, s:o, s:o*}", "config",
			 config_to_json(workload, &success->config), "seconds",
			 is_time ? json_real(success->seconds) : json_null(), "figure",
			 is_time ? NULL : json_real(success->figure), "speedup",
			 speedup > 0 ? json_real(speedup) : json_null(), "reported",
			 workload->task->is_external ? json_true() : NULL);
}

static json_t *leader_to_json(const struct logbook *logbook)
{
	const struct observation *best;
	autojson *leader = NULL;
	double over_first;

	if (history_leaders(&logbook->history, &best, 1) == 0)
		return json_null();
	leader = observation_to_json(logbook, best);
	over_first = gain(logbook, first_success(logbook), best);
	if (json_get_number(leader, "speedup") == 0 && over_first > 0 &&
	    json_object_set_new(leader, "gain_over_first", json_real(over_first)) < 0)
		return NULL;
	return STEAL(leader);
}

/* A replay only widens a task, or the answers for other machines could fall outside its space. */
static int store_task(struct txn *txn, const struct logbook *logbook)
{
	const struct task *task = logbook->order->workload->task;

	/* A guest's task is its sender's to share. */
	if (logbook->errand)
		return 0;
	if ((logbook->order->method == METHOD_RECORDED
		     ? recorded_task_store(txn, task->bundle, logbook->owner)
		     : tasks_put(txn, task, logbook->owner, true)) < 0)
		return failure(txn->err);
	return logbook->series.is_shared ? sharing_add_task(txn, task->name, task->backend) : 0;
}

static int write_progress(struct txn *txn, const struct logbook *logbook, int64_t tried,
			  int64_t failed, json_t *more)
{
	const struct shared_task *shared = logbook->order->subject.shared;
	autojson *changes = json_pack("{s:I, s:I, s:f, s:o}", "tried", (json_int_t)tried, "failed",
				      (json_int_t)failed, "elapsed", clock_now() - logbook->started,
				      "leader", leader_to_json(logbook));

	if (more && json_object_update(changes, more) < 0)
		return fail_memory(txn->err);
	/* A stored task is replaced only by one that has been seen to work. */
	if (!shared->built_in && json_is_object(json_object_get(changes, "leader")) &&
	    !logbook->has_stored_task && store_task(txn, logbook) < 0)
		return failure(txn->err);
	return jobs_update(txn, logbook->job, changes);
}

static int64_t count_failures(const struct entry *entry)
{
	int64_t failures = 0;

	for (size_t i = 0; i < entry->count; i++)
		failures += entry->trials[i].outcome.status != TRIAL_OK;
	return failures;
}

uint32_t logbook_terms(const struct logbook *logbook)
{
	return logbook->order->method == METHOD_MEASURED ? confinement_terms(logbook->settings) : 0;
}

static int write_trials(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct logbook *logbook = writing->logbook;
	const struct entry *entry = &writing->entry;

	for (size_t i = 0; i < entry->count; i++) {
		struct trial trial = entry->trials[i];

		trial.terms = logbook_terms(logbook);
		if (note_withdrawal(txn, logbook->order, logbook->job, &trial) < 0 ||
		    series_add_trial(txn, &logbook->series, &trial, logbook->job,
				     entry->budgeted ? (uint64_t)logbook->tried + i : NOT_LISTED) <
			    0)
			return failure(txn->err);
	}
	return write_progress(
		txn, logbook, logbook->tried + entry->budgeted * (int64_t)entry->count,
		logbook->failed + entry->budgeted * count_failures(entry), entry->changes);
}

int logbook_keep(struct logbook *logbook, const struct entry *entry, struct error *err)
{
	struct writing writing = { .logbook = logbook, .entry = *entry };
	int64_t count = (int64_t)entry->count, failures = count_failures(entry);

	if (store_write(logbook->engine->store, write_trials, &writing, err) < 0)
		return failure(err);
	for (size_t i = 0; i < entry->count; i++)
		metrics_count_trial(entry->trials[i].outcome.status);
	logbook->has_stored_task |= failures < count;
	logbook->tried += entry->budgeted * count;
	logbook->failed += entry->budgeted * failures;
	scheduler_announce(logbook->engine->scheduler);
	return 0;
}

static int keep_trial(struct journal *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	return logbook_keep(CONTAINER_OF(self, struct logbook, journal),
			    &(struct entry){ .trials = trial, .count = 1, .budgeted = budgeted },
			    err);
}

static int write_playoff(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	const struct logbook *logbook = writing->logbook;
	const struct placing placing = { writing->entry.trials, writing->entry.count,
					 writing->served, logbook->order->filter };

	for (size_t i = 0; i < placing.count; i++)
		if (note_withdrawal(txn, logbook->order, logbook->job, &placing.places[i]) < 0)
			return failure(txn->err);
	return series_add_playoff(txn, &logbook->series, &placing, logbook->job);
}

static int keep_playoff(struct journal *self, const struct trial *places, size_t count,
			size_t served, struct error *err)
{
	struct logbook *logbook = CONTAINER_OF(self, struct logbook, journal);
	struct writing writing = { logbook, { .trials = places, .count = count }, served };

	return store_write(logbook->engine->store, write_playoff, &writing, err);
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
	struct logbook *logbook = CONTAINER_OF(self, struct logbook, journal);

	return store_write(logbook->engine->store, write_nearby,
			   &(struct nearby_writing){ &logbook->series, check }, err);
}

static int find_nearby(struct journal *self, struct nearby_check *check, struct error *err)
{
	struct logbook *logbook = CONTAINER_OF(self, struct logbook, journal);
	autotxn txn = { 0 };

	return store_read(logbook->engine->store, &txn, err) < 0
		       ? failure(err)
		       : series_find_nearby(&txn, &logbook->series, check);
}

void logbook_init(struct logbook *logbook, struct engine *engine, uint64_t job,
		  const json_t *status, const struct order *order)
{
	*logbook = (struct logbook){
		.settings = engine->settings,
		.journal = { keep_trial, keep_playoff, keep_nearby, find_nearby },
		.engine = engine,
		.job = job,
		.order = order,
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

void logbook_free(struct logbook *logbook)
{
	history_free(&logbook->history);
	history_free(&logbook->set_aside);
	precedents_free(&logbook->precedents);
}

static int read_answer(const struct logbook *logbook, struct query query, json_t **out,
		       struct error *err)
{
	autotxn txn = { 0 };

	return store_read(logbook->engine->store, &txn, err) < 0 ? failure(err)
								 : find_answer(&txn, &query, out);
}

/* The other cache method's winner is a good guess too, and `get` may be serving it. */
int logbook_stored_config(const struct logbook *logbook, struct config *out, struct error *err)
{
	struct query query = query_of(logbook->order);
	autojson *answer = NULL;
	int found;

	query.takes_unchecked = !logbook->order->is_bench;
	found = read_answer(logbook, query, &answer, err);
	query.cache = CACHE_ANY;
	if (found == 0)
		found = read_answer(logbook, query, &answer, err);
	if (found > 0 && workload_read_config(logbook->order->workload,
					      json_object_get(answer, "config"), out, err) < 0)
		return failure(err);
	return found;
}

/* What compiles and runs an external task is its client's to name, in the task's version. */
static struct setup setup_of(const struct order *order, char *method, size_t size)
{
	const struct device *device = order->subject.device;
	bool cold = order->cache == CACHE_COLD;
	struct setup setup = {
		order->subject.target->text, "",	   "",
		method_name(order->method),  order->cache, order->workload->task->source_hash
	};

	if (order->method != METHOD_MEASURED)
		return setup;
	snprintf(method, size, "%s%s%s/%d", cache_mode_name(order->cache), cold ? ":" : "",
		 cold ? device->flush : "", METHOD_VERSION);
	setup.compiler = device->compiler;
	setup.driver = device->driver;
	setup.method = method;
	return setup;
}

static int open_series(struct txn *txn, void *context)
{
	struct logbook *logbook = context;
	const struct order *order = logbook->order;
	autojson *changes = NULL;
	char method[96];
	const struct setup setup = setup_of(order, method, sizeof(method));

	history_free(&logbook->history);
	history_free(&logbook->set_aside);
	if (series_open(txn, order->workload, &setup, &logbook->series) < 0)
		return failure(txn->err);
	logbook->series.errand = logbook->errand;
	if (reuse_trials(txn, logbook) < 0)
		return failure(txn->err);
	logbook->reused_count = logbook->history.count;
	changes = json_pack("{s:{s:s, s:s, s:s, s:s, s:s}, s:I}", "setup", "target", setup.target,
			    "source", digest_hex(&setup.source).string, "compiler", setup.compiler,
			    "driver", setup.driver, "method", setup.method, "reused",
			    (json_int_t)MAX((int64_t)logbook->history.count - logbook->tried -
						    logbook->inherited,
					    0));
	if (!changes)
		return fail_memory(txn->err);
	return write_progress(txn, logbook, logbook->tried, logbook->failed, changes);
}

int logbook_open_series(struct logbook *logbook, struct error *err)
{
	struct store *store = logbook->engine->store;

	if (store_write(store, open_series, logbook, err) < 0)
		return failure(err);
	if (!logbook->order->strategy->uses_precedents)
		return 0;
	return precedents_load(store, &logbook->series, &logbook->precedents, err);
}

static int write_finding(struct txn *txn, void *context)
{
	const struct writing *writing = context;
	struct logbook *logbook = writing->logbook;
	struct trial trial = *writing->entry.trials;
	char method[96];
	const struct setup setup = setup_of(logbook->order, method, sizeof(method));
	struct series series;

	trial.terms = logbook_terms(logbook);
	if (note_withdrawal(txn, logbook->order, logbook->job, &trial) < 0 ||
	    series_open(txn, logbook->order->workload, &setup, &series) < 0)
		return failure(txn->err);
	return trial.outcome.varies
		       ? series_add_variation(txn, &series, &trial.config)
		       : series_add_trial(txn, &series, &trial, logbook->job, NOT_LISTED);
}

int logbook_keep_finding(struct logbook *logbook, const struct config *config,
			 const struct outcome *outcome, struct error *err)
{
	const struct trial trial = { .config = *config, .outcome = *outcome };
	struct writing writing = { .logbook = logbook, .entry.trials = &trial };

	if (outcome->status != TRIAL_WRONG && !outcome->varies)
		return 0;
	return store_write(logbook->engine->store, write_finding, &writing, err);
}

static bool lacks_truth(const struct logbook *logbook)
{
	const struct workload *workload = logbook->order->workload;
	const struct observation *base;
	struct config config;
	struct error ignored;

	if (task_knows_outputs(workload->task) || workload->task->is_external)
		return false;
	if (workload_default(workload, &config, &ignored) < 0)
		return true;
	/* A default that the filter rules out is in the history only if it failed. */
	base = history_find(&logbook->history, &config);
	return (base || order_allows(logbook->order, &config)) && !observation_succeeded(base);
}

/* The store knows nothing of the job's list, and may answer with a config that is not on it. */
static int keep_to_list(const struct logbook *logbook, const struct observation *leader,
			json_t *best, struct error *err)
{
	const struct order *order = logbook->order;
	struct config config;

	if (order->listed.count == 0 ||
	    (workload_read_config(order->workload, json_object_get(best, "config"), &config, err) ==
		     0 &&
	     order_allows(order, &config)))
		return 0;
	return json_object_update_new(best, observation_to_json(logbook, leader)) < 0
		       ? fail_memory(err)
		       : 0;
}

int logbook_sum_up(const struct logbook *logbook, json_t *ending, struct error *err)
{
	const struct observation *leader;
	json_t *best = NULL;

	if (history_leaders(&logbook->history, &leader, 1) > 0 &&
	    read_answer(logbook, query_of(logbook->order), &best, err) < 0)
		return failure(err);
	if (best && (json_put(ending, "best", best, err) < 0 ||
		     keep_to_list(logbook, leader, best, err) < 0))
		return failure(err);
	if (best && lacks_truth(logbook) &&
	    json_put(ending, "warning",
		     json_string("with no reference and no working default, the first config that "
				 "ran was taken to be right"),
		     err) < 0)
		return failure(err);
	return json_put(ending, "elapsed", json_real(clock_now() - logbook->started), err);
}
