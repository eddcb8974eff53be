#include "cli/jobs/following.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/jobs/progress.h"

/* Long enough for a service manager to restart the daemon, which then resumes the job. */
#define RECONNECT_SECONDS 10
#define RECONNECT_PAUSE_SECONDS 0.1

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
	(void)number;
	interrupted = 1;
}

static void catch_once(int number)
{
	sigaction(number,
		  &(struct sigaction){ .sa_handler = note_interrupt, .sa_flags = SA_RESETHAND },
		  NULL);
}

static const int other_interrupts[] = { SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };

static void stop_catching(int number)
{
	struct sigaction present;

	if (sigaction(number, NULL, &present) == 0 && present.sa_handler == note_interrupt)
		signal(number, SIG_DFL);
}

void job_stop_catching_interrupts(void)
{
	stop_catching(SIGINT);
	for (size_t i = 0; i < ARRAY_SIZE(other_interrupts); i++)
		stop_catching(other_interrupts[i]);
}

void job_catch_all_interrupts(void)
{
	struct sigaction present;

	catch_once(SIGINT);
	/* One that is ignored, as under nohup, stays so. */
	for (size_t i = 0; i < ARRAY_SIZE(other_interrupts); i++)
		if (sigaction(other_interrupts[i], NULL, &present) == 0 &&
		    present.sa_handler != SIG_IGN)
			catch_once(other_interrupts[i]);
}

bool job_was_interrupted(void)
{
	return interrupted;
}

bool job_is_over(const json_t *job)
{
	const char *state = json_get_string(job, "state");

	return !streq(state, "queued") && !streq(state, "running");
}

int job_call(struct invocation *invocation, const char *method, const char *path,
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

/* Only the trials that are new travel each time. */
int job_look_again(struct invocation *invocation, json_t **job, bool waits, struct error *err)
{
	json_t *trials = json_object_get(*job, "trials");
	autojson *newer = NULL;
	char path[96];

	snprintf(path, sizeof(path), "/v1/jobs/%" PRId64 "?after=%zu&wait=%s",
		 json_get_integer(*job, "id"), json_array_size(trials), waits ? "200ms" : "0");
	if (job_call(invocation, "GET", path, NULL, &newer, err) < 0)
		return failure(err);
	if (json_array_extend(trials, json_object_get(newer, "trials")) < 0 ||
	    json_object_set(newer, "trials", trials) < 0)
		return fail_memory(err);
	json_decref(*job);
	*job = STEAL(newer);
	return 0;
}

int job_cancel(struct invocation *invocation, const json_t *job, struct error *err)
{
	autojson *reply = NULL;
	char path[64];

	snprintf(path, sizeof(path), "/v1/jobs/%" PRId64, json_get_integer(job, "id"));
	return job_call(invocation, "DELETE", path, NULL, &reply, err);
}

int job_follow(struct invocation *invocation, json_t **job, bool is_ours, bool shows_progress,
	       struct error *err)
{
	CLEANUP(progress_end) struct progress progress = { 0 };
	bool cancelled = false;

	if (is_ours && !interrupted)
		job_catch_all_interrupts();
	while (!job_is_over(*job)) {
		if (interrupted && !cancelled && job_cancel(invocation, *job, err) < 0)
			return failure(err);
		cancelled = cancelled || json_get_bool(*job, "cancel_requested");
		if (job_look_again(invocation, job, true, err) < 0)
			return failure(err);
		if (shows_progress)
			progress_show(&progress, *job);
	}
	return 0;
}
