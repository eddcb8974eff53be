#include "daemon/logbook.h"

#include <stdio.h>

#include "daemon/precedents.h"
#include "daemon/scheduler.h"
#include "store/jobs.h"
#include "store/lookup.h"
#include "store/tasks.h"

/* Raise it when times taken the new way can no longer be compared with stored ones. */
#define METHOD_VERSION 1

struct entry {
	struct logbook *logbook;
	const struct trial *trials;
	size_t count, served;
	bool budgeted;
};

static json_t *leader_to_json(const struct logbook *logbook)
{
	const struct workload *workload = logbook->order->workload;
	const struct observation *best, *base = NULL;
	struct config config;
	struct error ignored;

	if (history_leaders(&logbook->history, &best, 1) == 0)
		return json_null();
	if (workload_default(workload, &config, &ignored) == 0)
		base = history_find(&logbook->history, &config);
	return json_pack("{s:o, s:f, s:o}", "config", config_to_json(workload, &best->config),
			 "seconds", best->seconds, "speedup",
			 observation_succeeded(base) ? json_real(base->score / best->score)
						     : json_null());
}

static int write_progress(struct txn *txn, const struct logbook *logbook, int64_t tried,
			  int64_t failed)
{
	const struct shared_task *shared = logbook->order->subject.shared;
	autojson *changes = json_pack("{s:I, s:I, s:f, s:o}", "tried", (json_int_t)tried, "failed",
				      (json_int_t)failed, "elapsed", clock_now() - logbook->started,
				      "leader", leader_to_json(logbook));

	/* A stored task is replaced only by one that has been seen to work. */
	if (!shared->built_in && json_is_object(json_object_get(changes, "leader")) &&
	    !logbook->has_stored_task && tasks_put(txn, shared->task, logbook->owner, true) < 0)
		return failure(txn->err);
	return jobs_update(txn, logbook->job, changes);
}

static bool counts_as_failure(const struct entry *entry)
{
	return entry->budgeted && entry->trials->outcome.status != TRIAL_OK;
}

static int write_trial(struct txn *txn, void *context)
{
	const struct entry *entry = context;
	const struct logbook *logbook = entry->logbook;

	if (series_add_trial(txn, &logbook->series, entry->trials, logbook->job,
			     entry->budgeted ? (uint64_t)logbook->tried : NOT_LISTED) < 0)
		return failure(txn->err);
	return write_progress(txn, logbook, logbook->tried + entry->budgeted,
			      logbook->failed + counts_as_failure(entry));
}

static int keep_trial(struct journal *self, const struct trial *trial, bool budgeted,
		      struct error *err)
{
	struct logbook *logbook = CONTAINER_OF(self, struct logbook, journal);
	struct entry entry = { .logbook = logbook, .trials = trial, .budgeted = budgeted };

	if (store_write(logbook->engine->store, write_trial, &entry, err) < 0)
		return failure(err);
	logbook->has_stored_task |= trial->outcome.status == TRIAL_OK;
	logbook->tried += budgeted;
	logbook->failed += counts_as_failure(&entry);
	scheduler_announce(logbook->engine->scheduler);
	return 0;
}

static int write_playoff(struct txn *txn, void *context)
{
	const struct entry *entry = context;

	return series_add_playoff(txn, &entry->logbook->series, entry->trials, entry->count,
				  entry->served, entry->logbook->job);
}

static int keep_playoff(struct journal *self, const struct trial *places, size_t count,
			size_t served, struct error *err)
{
	struct logbook *logbook = CONTAINER_OF(self, struct logbook, journal);
	struct entry entry = {
		.logbook = logbook, .trials = places, .count = count, .served = served
	};

	return store_write(logbook->engine->store, write_playoff, &entry, err);
}

void logbook_init(struct logbook *logbook, struct engine *engine, uint64_t job,
		  const json_t *status, const struct order *order)
{
	*logbook = (struct logbook){
		.journal = { keep_trial, keep_playoff },
		.engine = engine,
		.job = job,
		.order = order,
		.owner = (uint32_t)json_get_integer(status, "owner"),
		.started = clock_now() - json_get_number(status, "elapsed"),
		.tried = json_get_integer(status, "tried"),
		.failed = json_get_integer(status, "failed"),
	};
}

void logbook_free(struct logbook *logbook)
{
	history_free(&logbook->history);
	precedents_free(&logbook->precedents);
}

/* 1 with the store's answer for the job's workload, or 0 if it has none. */
static int stored_answer(const struct logbook *logbook, enum cache_mode cache, json_t **out,
			 struct error *err)
{
	const struct subject *subject = &logbook->order->subject;
	const struct query query = { &subject->shape,
				     subject->device->target,
				     subject->device->compiler,
				     subject->device->driver,
				     cache,
				     NULL };
	bool is_exact;
	autotext text = { 0 };
	autotxn txn = { 0 };
	int status = store_read(logbook->engine->store, &txn, err);

	if (status == 0)
		status = lookup_answer(&txn, &query, MATCH_KIND, &text, &is_exact);
	if (status < 0)
		return status == ERR_NO_ANSWER ? 0 : status;
	return text_check(&text, err) < 0 || json_parse(text.data, text.length, out, err) < 0
		       ? failure(err)
		       : 1;
}

/* The other cache method's winner is a good guess too, and `get` may be serving it. */
int logbook_stored_config(const struct logbook *logbook, struct config *out, struct error *err)
{
	autojson *answer = NULL;
	int found = stored_answer(logbook, logbook->order->cache, &answer, err);

	if (found == 0)
		found = stored_answer(logbook, CACHE_ANY, &answer, err);
	if (found > 0 && workload_read_config(logbook->order->workload,
					      json_object_get(answer, "config"), out, err) < 0)
		return failure(err);
	return found;
}

struct loading {
	struct logbook *logbook;
	struct error *err;
};

static int reuse(const struct trial *trial, uint64_t job, void *context)
{
	struct loading *loading = context;
	struct logbook *logbook = loading->logbook;
	bool may_finish_now =
		trial->outcome.status == TRIAL_TIMEOUT && trial->timeout < logbook->order->timeout;

	if (job != logbook->job && (logbook->order->retune || may_finish_now))
		return 0;
	return history_record(&logbook->history, trial, loading->err);
}

static int open_series(struct txn *txn, void *context)
{
	struct logbook *logbook = context;
	const struct order *order = logbook->order;
	const struct device *device = order->subject.device;
	bool cold = order->cache == CACHE_COLD;
	autojson *changes = NULL;
	char method[96];
	const struct setup setup = { device->target->text, device->compiler,
				     device->driver,	   method,
				     order->cache,	   order->workload->task->source_hash };

	snprintf(method, sizeof(method), "%s%s%s/%d", cache_mode_name(order->cache),
		 cold ? ":" : "", cold ? device->flush : "", METHOD_VERSION);
	history_free(&logbook->history);
	if (series_open(txn, order->workload, &setup, &logbook->series) < 0 ||
	    series_each_trial(txn, &logbook->series, reuse,
			      &(struct loading){ logbook, txn->err }) < 0)
		return failure(txn->err);
	changes = json_pack("{s:{s:s, s:s, s:s, s:s, s:s}, s:I}", "setup", "target", setup.target,
			    "source", digest_hex(&setup.source).string, "compiler", setup.compiler,
			    "driver", setup.driver, "method", method, "reused",
			    (json_int_t)MAX((int64_t)logbook->history.count - logbook->tried, 0));
	if (jobs_update(txn, logbook->job, changes) < 0)
		return failure(txn->err);
	return write_progress(txn, logbook, logbook->tried, logbook->failed);
}

int logbook_open_series(struct logbook *logbook, struct error *err)
{
	struct store *store = logbook->engine->store;

	if (store_write(store, open_series, logbook, err) < 0)
		return failure(err);
	return precedents_load(store, &logbook->series, &logbook->precedents, err);
}

static bool lacks_truth(const struct logbook *logbook)
{
	const struct workload *workload = logbook->order->workload;
	struct config config;
	struct error ignored;

	return !workload->task->reference_entry &&
	       (workload_default(workload, &config, &ignored) < 0 ||
		!observation_succeeded(history_find(&logbook->history, &config)));
}

int logbook_sum_up(const struct logbook *logbook, json_t *ending, struct error *err)
{
	const struct observation *leader;
	json_t *best = NULL;

	if (history_leaders(&logbook->history, &leader, 1) > 0 &&
	    stored_answer(logbook, logbook->order->cache, &best, err) < 0)
		return failure(err);
	if (best && json_put(ending, "best", best, err) < 0)
		return failure(err);
	if (best && lacks_truth(logbook) &&
	    json_put(ending, "warning",
		     json_string("with no reference and no working default, the first config that "
				 "ran was taken to be right"),
		     err) < 0)
		return failure(err);
	return json_put(ending, "elapsed", json_real(clock_now() - logbook->started), err);
}
