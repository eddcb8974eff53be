/*
 * Jobs. Each has a status, kept for good, and until it ends a request, which is all that an engine
 * needs to run it. Both are JSON that the store does not look into.
 */
#pragma once

#include "protocol/job.h"
#include "store/db/store.h"

/* ERR_NOT_FOUND if there is none. As job_from_json(), it replaces what @job had. */
int jobs_load(struct txn *txn, uint64_t id, struct job *job);
/* Queues a job. Its status gains an "id". */
int jobs_add(struct txn *txn, json_t *status, const json_t *request, uint64_t *id);
/* ERR_NOT_FOUND if there is none. */
int jobs_get(struct txn *txn, uint64_t id, json_t **status);
/* Sets the fields of @changes in the job's status. */
int jobs_update(struct txn *txn, uint64_t id, json_t *changes);
/* ERR_NOT_FOUND once the job has ended. */
int jobs_get_request(struct txn *txn, uint64_t id, json_t **request);
int jobs_dequeue(struct txn *txn, uint64_t id);

/* The first job above *@id that has not ended. 1 if there is one, else 0. */
int jobs_next_queued(struct txn *txn, uint64_t *id);
/* Appends the last @limit statuses to @list, oldest first. */
int jobs_list(struct txn *txn, size_t limit, json_t *list);
/* Appends the job's trials to @list, but for the first @skipped. */
int jobs_list_trials(struct txn *txn, uint64_t id, uint64_t skipped, json_t *list);

/*
 * The engine that will run a job claims it. A claim is a lock on a file, so it ends with its
 * process, and a queued job without one is waiting for a daemon.
 */
bool jobs_claim(struct store *store, uint64_t id);
void jobs_release(struct store *store, uint64_t id);
/* By any engine, this one included. */
bool jobs_is_claimed(struct store *store, uint64_t id);
