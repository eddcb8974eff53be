/* Following a job to its end, through interrupts and restarts of the daemon. */
#pragma once

#include "cli/command.h"
#include "protocol/job.h"

/* Calls a route whose reply is a job's status, and replaces @job with that. */
int job_call(struct invocation *invocation, const char *method, const char *path,
	     const json_t *body, struct job *job, struct error *err);
/* The same for the job whose number is the command's first word. */
int job_call_by_word(struct invocation *invocation, const char *method, struct job *job,
		     struct error *err);
/* Updates @job until it has ended. If @is_ours, Ctrl-C cancels it; a second one just leaves. */
int job_wait(struct invocation *invocation, struct job *job, bool is_ours, bool shows_progress,
	     struct error *err);
/* Updates @job once, after waiting briefly for news if it @waits. */
int job_refresh(struct invocation *invocation, struct job *job, bool waits, struct error *err);
int job_cancel(struct invocation *invocation, uint64_t id, struct error *err);
/* For a call that is safe to repeat, and so can outlast a restart of the daemon. */
int call_with_retries(struct invocation *invocation, const char *method, const char *path,
		      const json_t *body, json_t **reply, struct error *err);

/* From now on Ctrl-C, a hang-up, a broken pipe and SIGTERM are only noted, the first time. */
void job_catch_all_interrupts(void);
void job_stop_catching_interrupts(void);
bool job_was_interrupted(void);
