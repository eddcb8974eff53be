/* Following a job to its end, through interrupts and restarts of the daemon. */
#pragma once

#include "cli/command.h"

/* Replaces *@job until it has ended. If @is_ours, Ctrl-C cancels it; a second one just leaves. */
int job_follow(struct invocation *invocation, json_t **job, bool is_ours, bool shows_progress,
	       struct error *err);
/* Replaces *@job with how it stands, after waiting briefly for news if it @waits. */
int job_look_again(struct invocation *invocation, json_t **job, bool waits, struct error *err);
/* From now on Ctrl-C, a hang-up, a broken pipe and SIGTERM are only noted, the first time. */
void job_catch_all_interrupts(void);
void job_stop_catching_interrupts(void);
bool job_was_interrupted(void);
/* A call that is safe to repeat, and so outlasts a restart of the daemon. */
int job_call(struct invocation *invocation, const char *method, const char *path,
	     const json_t *body, json_t **reply, struct error *err);
int job_cancel(struct invocation *invocation, const json_t *job, struct error *err);
bool job_is_over(const json_t *job);
