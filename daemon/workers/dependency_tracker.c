#include "daemon/workers/dependency_tracker.h"

#include "store/records/documents.h"
#include "store/records/tasks.h"
#include "store/store.h"
#include "task/toolchain/dependencies.h"

#define READING_SECONDS 120

int dependencies_load(struct txn *txn, const struct task *task, bool or_shared,
		      struct dependencies *out)
{
	autojson *json = NULL;

	if (documents_get(txn, DOCUMENT_SOURCE, digest_hex(&task->source_hash).string, &json) < 0)
		return failure(txn->err);
	if (!json)
		return or_shared ? tasks_find_dependencies(txn, task, out) : 0;
	return dependencies_from_json(json, out, txn->err) < 0 ? failure(txn->err) : 1;
}

static int save(struct txn *txn, void *context)
{
	const struct dependency_tracker *tracker = context;
	const struct dependencies *list = &tracker->dependencies;
	autojson *json = dependencies_to_json(list, DEPENDENCIES_WHOLE);

	return documents_put(txn, DOCUMENT_SOURCE, digest_hex(&list->source).string, json) < 0
		       ? failure(txn->err)
		       : tasks_share_dependencies(txn, tracker->task, list);
}

static int update(struct dependency_tracker *tracker, struct worker *worker, const char *build,
		  const struct cancel_token *cancel, struct error *err)
{
	const struct call_limits limits = { cancel, READING_SECONDS, READING_SECONDS };
	autojson *sent = dependencies_to_json(&tracker->dependencies, DEPENDENCIES_WHOLE);
	const struct worker_request request = { WORKER_DO_DEPENDENCIES,
						.dependencies = { sent, build } };
	CLEANUP(worker_reply_free) struct worker_reply reply = { 0 };
	autodependencies current = { 0 };
	struct worker_death death;
	int status = worker_ask(worker, &request, &limits, &reply, &death, err);

	if (status == 0)
		return fail(err, ERR_FAILED, "reading headers and libraries, the worker %s",
			    death.outcome.reason);
	if (status < 0 || json_equal(reply.dependencies, sent))
		return MIN(status, 0);
	if (dependencies_from_json(reply.dependencies, &current, err) < 0)
		return failure(err);
	if (!digest_equal(&current.source, &tracker->dependencies.source))
		return fail(err, ERR_FAILED, "the worker listed another task's files");
	dependencies_free(&tracker->dependencies);
	tracker->dependencies = current;
	current = (struct dependencies){ 0 };
	return store_write(tracker->store, save, tracker, err);
}

int tracker_start(struct dependency_tracker *tracker, struct store *store, const struct task *task,
		  struct worker *worker, const struct cancel_token *cancel, struct error *err)
{
	autotxn txn = { 0 };
	int found;

	*tracker = (struct dependency_tracker){ PTHREAD_MUTEX_INITIALIZER, store, .task = task };
	if (store_read(store, &txn, err) < 0 ||
	    (found = dependencies_load(&txn, task, true, &tracker->dependencies)) < 0)
		return failure(err);
	txn_end(&txn);
	return found ? update(tracker, worker, NULL, cancel, err)
		     : dependencies_init(&tracker->dependencies, task, err);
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
	dependencies_free(&tracker->dependencies);
}
