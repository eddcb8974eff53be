/*
 * The jobs that this engine has claimed, each on a thread. A device runs one at a time, in order.
 * Those of external tasks need no device, and wait for nothing.
 */
#pragma once

#include "daemon/engine.h"

int scheduler_new(struct engine *engine, struct scheduler **out, struct error *err);
/* Stops the running jobs so that they can be resumed, and waits for them. */
void scheduler_stop(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

/* Takes over a job that the caller has claimed. */
int scheduler_add(struct scheduler *scheduler, uint64_t id, const char *device, bool detached,
		  struct error *err);
/* Claims the queued jobs that no engine has: all of them, or unless it is 0, @only that one. */
int scheduler_adopt(struct scheduler *scheduler, uint64_t only, struct error *err);
/* Stops the running jobs whose status asks for it, whichever engine was told. */
int scheduler_heed_cancels(struct scheduler *scheduler, struct error *err);
/*
 * Cancels the jobs that were not detached, and leaves the external ones that were to a daemon,
 * which their clients can reach. True once no job is left.
 */
bool scheduler_wind_down(struct scheduler *scheduler);

bool scheduler_holds(struct scheduler *scheduler, uint64_t id);
/* The error that the store could not be told, if one has just put this job on hold. */
int scheduler_check_job(struct scheduler *scheduler, uint64_t id, struct error *err);

/* For following a job: note the count of changes, read the job, then wait for the count to move. */
unsigned scheduler_changes(struct scheduler *scheduler);
/* False if the engine is stopping. */
bool scheduler_await_change(struct scheduler *scheduler, unsigned seen, double seconds);
void scheduler_announce(struct scheduler *scheduler);
