#include "client/job_view.h"

#include <inttypes.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>

#include "client/format.h"
#include "client/progress.h"
#include "core/clock.h"
#include "core/log.h"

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

static void warn_of_trials(const json_t *job)
{
	const json_t *trials = json_object_get(job, "trials"), *first_failure = NULL, *trial;
	size_t contended = 0, disturbed = 0, i;

	json_array_foreach(trials, i, trial) {
		contended += json_get_bool(trial, "contended");
		disturbed += json_get_bool(trial, "disturbed");
		if (!first_failure && !streq(json_get_string(trial, "status"), "ok"))
			first_failure = trial;
	}
	/* A recording's failures are old news. */
	if (first_failure && !streq(json_get_string(job, "method"), "recorded"))
		log_warning("%" PRId64
			    " of %zu trials failed, the first as %s: %.*s; `autotune jobs %" PRId64
			    "` lists them, and with --json has their logs",
			    json_get_integer(job, "failed"), json_array_size(trials),
			    json_get_string(first_failure, "status"),
			    (int)strcspn(json_get_string(first_failure, "reason"), "\n"),
			    json_get_string(first_failure, "reason"), json_get_integer(job, "id"));
	if (*json_get_string(job, "warning"))
		log_warning("%s", json_get_string(job, "warning"));
	if (*json_get_string(job, "unconfined"))
		log_warning("%s", json_get_string(job, "unconfined"));
	if (disturbed > 0)
		log_warning("%zu of %zu trials were timed beside other load or under a throttled "
			    "clock; --retune on a quiet "
			    "host measures them again",
			    disturbed, json_array_size(trials));
	if (json_get_bool(json_object_get(json_object_get(job, "result"), "candidate"),
			  "disturbed"))
		log_warning("this was timed beside other load or under a throttled clock");
	if (contended > 0)
		log_warning("%zu trials were timed without the device's lock, so other tuning may "
			    "have disturbed them",
			    contended);
}

static void print_side(struct invocation *invocation, const char *label, json_t *side,
		       double operations)
{
	autotext speed = { 0 };
	autotext config = { 0 };

	text_add_speed(&speed, side, operations);
	text_add_pairs(&config, json_object_get(side, "config"));
	invocation_print(invocation, "%-8s %s\n         %s", label, text_string(&config),
			 text_string(&speed));
}

static void print_comparison(struct invocation *invocation, json_t *result, double operations)
{
	json_t *candidate = json_object_get(result, "candidate");

	print_side(invocation, "config", candidate, operations);
	print_side(invocation, "default", json_object_get(result, "default"), operations);
	invocation_print(
		invocation,
		"speedup  %.3fx, with a spread of %.1f%% over %" PRId64 " interleaved rounds",
		json_get_number(result, "speedup"), 100 * json_get_number(candidate, "spread"),
		json_get_integer(candidate, "rounds"));
}

int job_print_result(struct invocation *invocation, json_t *job, struct error *err)
{
	json_t *best = json_object_get(job, "best"), *result = json_object_get(job, "result");
	double operations = json_get_number(job, "operations");

	if (!invocation_print_json(invocation, job)) {
		if (json_is_object(best))
			text_add_answer_for_people(&invocation->output, best, operations);
		if (result)
			print_comparison(invocation, result, operations);
	}
	if (error_from_json(job, err) < 0)
		return failure(err);
	if (!invocation->options[OPTION_QUIET])
		warn_of_trials(job);
	if (streq(json_get_string(job, "state"), "cancelled"))
		return fail(err, ERR_STOPPED,
			    "job %" PRId64 " was cancelled; its %" PRId64
			    " finished trials are kept",
			    json_get_integer(job, "id"), json_get_integer(job, "tried"));
	return 0;
}

#define ROW "%5s  %-9s  %-8s  %-8s  %6s  %9s  %-8s  %s"

void job_print_heading(struct invocation *invocation)
{
	invocation_print(invocation, ROW, "JOB", "STATE", "OWNER", "PRIORITY", "TRIALS", "BEST",
			 "ON", "WORKLOAD");
}

static void add_owner(struct text *text, const json_t *job)
{
	uid_t uid = (uid_t)json_get_integer(job, "owner");
	const struct passwd *user = getpwuid(uid);

	if (json_object_get(json_object_get(job, "fleet"), "from"))
		text_add(text, "(fleet)");
	else if (user)
		text_add(text, user->pw_name);
	else
		text_printf(text, "%u", uid);
}

static void add_host(struct text *text, const json_t *job)
{
	const char *sender = json_get_string(json_object_get(job, "fleet"), "from");

	if (*sender)
		text_printf(text, " (from %s)", sender);
	else if (*json_get_string(job, "host"))
		text_printf(text, " (on %s)", json_get_string(job, "host"));
}

void job_print_row(struct invocation *invocation, json_t *job)
{
	json_t *best = json_object_get(
		job, json_is_object(json_object_get(job, "best")) ? "best" : "leader");
	const char *priority = json_get_string(job, "priority");
	autotext workload = { 0 };
	autotext owner = { 0 };
	char id[24], tried[24];

	snprintf(id, sizeof(id), "%" PRId64, json_get_integer(job, "id"));
	snprintf(tried, sizeof(tried), "%" PRId64, json_get_integer(job, "tried"));
	text_printf(&workload, "%s ", json_get_string(job, "task"));
	text_add_pairs(&workload, json_object_get(job, "shape"));
	add_host(&workload, job);
	add_owner(&owner, job);
	invocation_print(invocation, ROW, id, json_get_string(job, "state"), text_string(&owner),
			 *priority ? priority : "normal",
			 streq(json_get_string(job, "kind"), "tune") ? tried
								     : json_get_string(job, "kind"),
			 json_is_object(best) ? result_format(best).string : "-",
			 json_get_string(job, "backend"), text_string(&workload));
}

/* A reported trial's score is only its result again. */
static struct duration_text score_format(const json_t *trial)
{
	struct duration_text score = { "-" };

	if (!json_get_bool(trial, "reported"))
		snprintf(score.string, sizeof(score.string), "%.3f",
			 json_get_number(trial, "score"));
	return score;
}

void job_print_trials(struct invocation *invocation, json_t *job)
{
	const char *goal = json_get_string(job, "goal");
	json_t *trial;
	size_t i;

	json_array_foreach(json_object_get(job, "trials"), i, trial) {
		const char *reason = json_get_string(trial, "reason");
		autotext config = { 0 };

		if (i == 0)
			invocation_print(invocation, "\n%5s  %-7s  %9s  %6s  %s", "TRIAL", "STATUS",
					 *goal && !streq(goal, goal_name(GOAL_TIME)) ? "FIGURE"
										     : "TIME",
					 "SCORE", "CONFIG");
		text_add_pairs(&config, json_object_get(trial, "config"));
		if (*reason)
			invocation_print(invocation, "%5zu  %-7s  %9s  %6s  %s\n       %.*s", i + 1,
					 json_get_string(trial, "status"), "-", "-",
					 text_string(&config), (int)strcspn(reason, "\n"), reason);
		else
			invocation_print(invocation, "%5zu  %-7s  %9s  %6s  %s", i + 1,
					 json_get_string(trial, "status"),
					 result_format(trial).string, score_format(trial).string,
					 text_string(&config));
	}
}
