#include "daemon/workers/dependency_tracker.h"

#include "store/records/documents.h"
#include "store/records/tasks.h"
#include "store/store.h"
#include "task/toolchain/dependencies.h"

#define READING_SECONDS 120

int dependencies_load(struct txn *txn, const struct task *task, bool or_shared, json_t **out)
{
	if (documents_get(txn, DOCUMENT_SOURCE, digest_hex(&task->source_hash).string, out) < 0)
		return failure(txn->err);
	return !*out && or_shared ? tasks_find_dependencies(txn, task, out) : 0;
}

static int save(struct txn *txn, void *context)
{
	const struct dependency_tracker *tracker = context;
	const json_t *list = tracker->dependencies;

	return documents_put(txn, DOCUMENT_SOURCE, json_get_string(list, "source"), list) < 0
		       ? failure(txn->err)
		       : tasks_share_dependencies(txn, tracker->task, list);
}

static int update(struct dependency_tracker *tracker, struct worker *worker, const char *build,
		  const struct cancel_token *cancel, struct error *err)
{
	const struct call_limits limits = { cancel, READING_SECONDS, READING_SECONDS };
	const struct worker_request request = { WORKER_DO_DEPENDENCIES,
						.dependencies = { tracker->dependencies, build } };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	struct worker_death death;
	int status = worker_ask(worker, &request, &limits, &reply, &death, err);
	json_t *current = reply.dependencies;

	if (status == 0)
		return fail(err, ERR_FAILED, "reading headers and libraries, the worker %s",
			    death.outcome.reason);
	if (status < 0 || json_equal(current, tracker->dependencies))
		return MIN(status, 0);
	if (!streq(json_get_string(current, "source"),
		   json_get_string(tracker->dependencies, "source")))
		return fail(err, ERR_FAILED, "the worker listed another task's files");
	json_decref(tracker->dependencies);
	tracker->dependencies = json_incref(current);
	return store_write(tracker->store, save, tracker, err);
}

int tracker_start(struct dependency_tracker *tracker, struct store *store, const struct task *task,
		  struct worker *worker, const struct cancel_token *cancel, struct error *err)
{
	autotxn txn = { 0 };

	*tracker = (struct dependency_tracker){ PTHREAD_MUTEX_INITIALIZER, store, task, NULL };
	if (store_read(store, &txn, err) < 0 ||
	    dependencies_load(&txn, task, true, &tracker->dependencies) < 0)
		return failure(err);
	txn_end(&txn);
	if (tracker->dependencies)
		return update(tracker, worker, NULL, cancel, err);
	tracker->dependencies = dependencies_new(task);
	return 0;
}

int tracker_note_build(struct dependency_tracker *tracker, struct worker *worker, const char *build,
		       const struct cancel_token *cancel, struct error *err)
{
	int status;

	if (!tracker)
		return 0;
	pthread_mutex_lock(&tracker->mutex);
	status = update(tracker, worker, build, cancel, err);
	pthread_mutex_unlock(&tracker->mutex);
	return status;
}

void tracker_free(struct dependency_tracker *tracker)
{
	json_decref(tracker->dependencies);
}
