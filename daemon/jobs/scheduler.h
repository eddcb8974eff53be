/*
 * The jobs that this engine has claimed. Each waits in a lane (daemon/jobs/run_queue.h), and runs
 * on a thread. A device's lane runs one at a time. External jobs and replays need no device, and
 * have wider ones.
 */
#pragma once

#include "daemon/engine/engine.h"

struct run_queue;

int scheduler_new(struct engine *engine, struct scheduler **out, struct error *err);
/* Stops the running jobs so that they can be resumed, and waits for them. */
void scheduler_stop(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

/* ERR_BUSY if the limits allow @owner no further job. */
int scheduler_check_room(struct scheduler *scheduler, uint32_t owner, struct error *err);
/* Takes over a job that the caller has claimed. */
int scheduler_add(struct scheduler *scheduler, uint64_t id, bool detached, struct error *err);
/* Claims the queued jobs that no engine has: all of them, or unless it is 0, @only that one. */
int scheduler_adopt(struct scheduler *scheduler, uint64_t only, struct error *err);
/* Stops the running jobs whose status asks for it, whichever engine was told. */
int scheduler_heed_cancels(struct scheduler *scheduler, struct error *err);
/* Frees the place of a job that ended while it waited. */
void scheduler_forget(struct scheduler *scheduler, uint64_t id);
/*
 * Cancels the jobs that were not detached, and leaves the external ones that were to a daemon,
 * which their clients can reach. True once no job is left.
 */
bool scheduler_wind_down(struct scheduler *scheduler);

bool scheduler_holds(struct scheduler *scheduler, uint64_t id);
bool scheduler_keeps_waiting(struct scheduler *scheduler, uint64_t id);
/* Calls @visit for each lane that has ever had a job. It must not call the scheduler. */
void scheduler_each_lane(struct scheduler *scheduler,
			 void (*visit)(const struct run_queue *lane, void *context), void *context);
/* True while jobs are held back after a fault, such as a full disk. Those are in no lane. */
bool scheduler_is_paused(const struct scheduler *scheduler);
/* The error that the store could not be told, if one has just put this job on hold. */
int scheduler_check_job(struct scheduler *scheduler, uint64_t id, struct error *err);

/* For following a job: note the count of changes, read the job, then wait for the count to move. */
unsigned scheduler_changes(struct scheduler *scheduler);
/* False if the engine is stopping. */
bool scheduler_await_change(struct scheduler *scheduler, unsigned seen, double seconds);
void scheduler_announce(struct scheduler *scheduler);
