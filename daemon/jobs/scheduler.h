/*
 * The jobs that this engine has claimed. Each waits in a run queue, its device's or its kind's, and
 * then runs on a thread of its own.
 */
#pragma once

#include "daemon/engine/engine.h"

struct run_queue;

struct scheduler *scheduler_new(struct engine *engine);
/* Stops the running jobs so that they can be resumed, and waits for them. */
void scheduler_stop(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler);

/* ERR_BUSY if the limits allow @owner no further job. */
int scheduler_check_room(struct scheduler *scheduler, uint32_t owner, struct error *err);
/* Takes over a new job that the caller has claimed. */
void scheduler_add(struct scheduler *scheduler, const struct job *job, bool is_detached);
/* Claims the queued jobs that no engine has: all of them, or unless it is 0, @only that one. */
int scheduler_adopt(struct scheduler *scheduler, uint64_t only, struct error *err);
/* Stops the running jobs whose status asks for it, whichever engine was told. */
int scheduler_stop_cancelled(struct scheduler *scheduler, struct error *err);
/* Drops a job that ended while it waited. */
void scheduler_forget(struct scheduler *scheduler, uint64_t id);
/*
 * Cancels the jobs that were not detached, and stops those that were if their kind needs a service.
 * True once no job is left.
 */
bool scheduler_wind_down(struct scheduler *scheduler);

bool scheduler_holds(struct scheduler *scheduler, uint64_t id);
bool scheduler_keeps_waiting(struct scheduler *scheduler, uint64_t id);
/* Calls @visit for each queue that has ever had a job. It must not call the scheduler. */
void scheduler_each_queue(struct scheduler *scheduler,
			  void (*visit)(const struct run_queue *queue, void *context),
			  void *context);
/* True while jobs are held back after a fault, such as a full disk. Those are in no queue. */
bool scheduler_is_paused(const struct scheduler *scheduler);
/* The error that the store could not be told, if one has just put this job on hold. */
int scheduler_check_job(struct scheduler *scheduler, uint64_t id, struct error *err);
