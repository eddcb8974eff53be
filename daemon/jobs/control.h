/* What callers do to a job that exists: look at it, and cancel it. */
#pragma once

#include "daemon/engine/caller.h"
#include "daemon/engine/engine.h"

/* A job whose engine has died, or that was preempted, is queued, whatever it last wrote. */
void job_correct_state(struct engine *engine, struct job *job);
/* Reads a job with its true state, and with its trials but for the first @skipped. */
int job_read_with_trials(struct engine *engine, uint64_t id, uint64_t skipped, struct job *job,
			 struct error *err);
/* ERR_FORBIDDEN unless @caller is the job's owner or an admin. */
int job_check_owner(const struct job *job, const struct caller *caller, struct error *err);
/* Ends a job that waits, and asks one that runs to stop. Gives the job as it then stands. */
int job_request_cancel(struct engine *engine, uint64_t id, const struct caller *caller,
		       struct job *job, struct error *err);
