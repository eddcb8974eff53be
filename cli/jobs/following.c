#include "cli/jobs/following.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/jobs/progress.h"

/* Long enough for a service manager to restart the daemon, which then resumes the job. */
#define RECONNECT_SECONDS 10
#define RECONNECT_PAUSE_SECONDS 0.1

static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
	(void)number;
	interrupted = 1;
}

void job_stop_catching_interrupts(void)
{
	struct sigaction present;

	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
		if (sigaction(interrupts[i], NULL, &present) == 0 &&
		    present.sa_handler == note_interrupt)
			signal(interrupts[i], SIG_DFL);
}

/* But for Ctrl-C, one that is ignored, as under nohup, stays so. */
void job_catch_all_interrupts(void)
{
	const struct sigaction once = { .sa_handler = note_interrupt, .sa_flags = SA_RESETHAND };
	struct sigaction present;

	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++)
		if (sigaction(interrupts[i], NULL, &present) == 0 &&
		    (interrupts[i] == SIGINT || present.sa_handler != SIG_IGN))
			sigaction(interrupts[i], &once, NULL);
}

bool job_was_interrupted(void)
{
	return interrupted;
}

int call_with_retries(struct invocation *invocation, const char *method, const char *path,
		      const json_t *body, json_t **reply, struct error *err)
{
	double give_up = clock_now() + RECONNECT_SECONDS;
	int status;

	while (((status = invocation_call(invocation, method, path, body, reply, err)) ==
			ERR_UNREACHABLE ||
		status == ERR_BUSY) &&
	       invocation->connection.socket_path && !interrupted && clock_now() < give_up)
		clock_sleep(RECONNECT_PAUSE_SECONDS);
	if (status == ERR_UNREACHABLE)
		return fail_at(err, "finished trials are kept, and the job goes on when a daemon "
				    "serves its store");
	return status;
}

int job_call(struct invocation *invocation, const char *method, const char *path,
	     const json_t *body, struct job *job, struct error *err)
{
	autojson *reply = NULL;

	if (invocation_call(invocation, method, path, body, &reply, err) < 0)
		return failure(err);
	return job_from_json(reply, job, err);
}

int job_call_by_word(struct invocation *invocation, const char *method, struct job *job,
		     struct error *err)
{
	char path[64];
	int64_t id;

	if (!parse_integer(invocation->words[0], &id))
		return fail_input(err, "'%s' is no job's number; `autotune jobs` lists them",
				  invocation->words[0]);
	snprintf(path, sizeof(path), "/v1/jobs/%" PRId64, id);
	return job_call(invocation, method, path, NULL, job, err);
}

/* Only the trials that are new travel each time. */
int job_refresh(struct invocation *invocation, struct job *job, bool waits, struct error *err)
{
	autojson *trials = json_incref(job->trials);
	autojson *reply = NULL;
	char path[96];

	snprintf(path, sizeof(path), "/v1/jobs/%" PRIu64 "?after=%zu&wait=%s", job->id,
		 json_array_size(trials), waits ? "200ms" : "0");
	if (call_with_retries(invocation, "GET", path, NULL, &reply, err) < 0 ||
	    job_from_json(reply, job, err) < 0)
		return failure(err);
	json_array_extend(trials, job->trials);
	job->trials = job_hold(job, STEAL(trials));
	return 0;
}

int job_cancel(struct invocation *invocation, uint64_t id, struct error *err)
{
	autojson *reply = NULL;
	char path[64];

	snprintf(path, sizeof(path), "/v1/jobs/%" PRIu64, id);
	return call_with_retries(invocation, "DELETE", path, NULL, &reply, err);
}

int job_wait(struct invocation *invocation, struct job *job, bool is_ours, bool shows_progress,
	     struct error *err)
{
	CLEANUP(progress_end) struct progress progress = { 0 };

	if (is_ours && !interrupted)
		job_catch_all_interrupts();
	while (!job_is_finished(job)) {
		if (interrupted && !job->cancel_requested &&
		    job_cancel(invocation, job->id, err) < 0)
			return failure(err);
		if (job_refresh(invocation, job, true, err) < 0)
			return failure(err);
		if (shows_progress)
			progress_show(&progress, job);
	}
	return 0;
}
