/*
 * Jobs. Each has a status, kept for good, and until it ends a request, which is all that an engine
 * needs to run it. The store does not look into a request.
 */
#pragma once

#include "protocol/job.h"
#include "store/db/store.h"

/* Queues a job, and gives it its id. */
int jobs_add(struct txn *txn, struct job *job, const json_t *request);
/* ERR_NOT_FOUND if there is none. As job_from_json(), it replaces what @job had. */
int jobs_load(struct txn *txn, uint64_t id, struct job *job);
/* The same in a transaction of its own. */
int jobs_read(struct store *store, uint64_t id, struct job *job, struct error *err);
/* Reads a value of the table of jobs. */
int jobs_parse(struct txn *txn, const void *bytes, size_t count, struct job *job);
/* For a job that was loaded in @txn. One that has finished leaves the queue. */
int jobs_save(struct txn *txn, const struct job *job);
/* Changes its state, and saves it. */
int jobs_save_as(struct txn *txn, struct job *job, enum job_state state);
/* ERR_NOT_FOUND once the job has finished. */
int jobs_get_request(struct txn *txn, uint64_t id, json_t **request);

/* The first job above *@id that has not ended. 1 if there is one, else 0. */
int jobs_next_queued(struct txn *txn, uint64_t *id);
/* Calls @visit for the last @limit jobs, oldest first, until it fails. */
int jobs_each_recent(struct txn *txn, size_t limit, int (*visit)(struct job *job, void *context),
		     void *context);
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
