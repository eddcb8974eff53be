/* Keeps the store's list of a task's dependencies in step with what a job's builds read. */
#pragma once

#include <pthread.h>

#include "daemon/workers/worker.h"
#include "store/db/store.h"
#include "task/toolchain/dependency_list.h"

struct dependency_tracker {
	pthread_mutex_t mutex;
	struct store *store;
	const struct task *task;
	struct dependencies dependencies;
};

/*
 * 1 with a list, or 0 if no build of the task has read a file outside it. With @or_shared, the list
 * from a package or the fleet stands in until a job here has made one.
 */
int dependencies_load(struct txn *txn, const struct task *task, bool or_shared,
		      struct dependencies *out);

/* Starts from the stored list, with the files as @worker finds them now. Start from zero. */
int tracker_start(struct dependency_tracker *tracker, struct store *store, const struct task *task,
		  struct worker *worker, const struct cancel_token *cancel, struct error *err);
/* Adds what @worker read to make @build. Any thread may call it. A NULL @tracker tracks nothing. */
int tracker_note_build(struct dependency_tracker *tracker, struct worker *worker, const char *build,
		       const struct cancel_token *cancel, struct error *err);
void tracker_free(struct dependency_tracker *tracker);
