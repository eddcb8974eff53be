#include "cli/jobs/job_view.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>

#include "base/log.h"
#include "cli/output/summary.h"

#define SHOWN_CHANGES 6 /* of a config with many parameters, on one line */

static void warn_of_trials(const struct job *job)
{
	const json_t *trials = job->trials, *first_failure = NULL, *trial;
	size_t contended = 0, disturbed = 0, i;

	json_array_foreach(trials, i, trial) {
		contended += json_get_bool(trial, "contended");
		disturbed += json_get_bool(trial, "disturbed");
		if (!first_failure && !streq(json_get_string(trial, "status"), "ok"))
			first_failure = trial;
	}
	/* A recording's failures are old news. */
	if (first_failure && job->method != METHOD_RECORDED)
		log_warning("%" PRId64
			    " of %zu trials failed, the first as %s: %.*s; `autotune jobs %" PRIu64
			    "` lists them, and with --json has their logs",
			    job->failed, json_array_size(trials),
			    json_get_string(first_failure, "status"),
			    (int)strcspn(json_get_string(first_failure, "reason"), "\n"),
			    json_get_string(first_failure, "reason"), job->id);
	if (job->warning)
		log_warning("%s", job->warning);
	if (job->unconfined)
		log_warning("%s", job->unconfined);
	if (disturbed > 0)
		log_warning("%zu of %zu trials were timed beside other load or under a throttled "
			    "clock; --retune on a quiet host measures them again",
			    disturbed, json_array_size(trials));
	if (job->result.candidate.outcome.disturbed)
		log_warning("this was timed beside other load or under a throttled clock");
	if (contended > 0)
		log_warning("%zu trials were timed without the device's lock, so other tuning may "
			    "have disturbed them",
			    contended);
}

static void print_side(struct invocation *invocation, const char *label,
		       const struct comparison_side *side, double operations)
{
	autotext speed = { 0 };
	autotext config = { 0 };

	text_add_timing_summary(&speed, (struct timing){ .seconds = side->outcome.seconds },
				operations);
	text_add_pairs(&config, side->config);
	invocation_print(invocation, "%-8s %s\n         %s", label, text_string(&config),
			 text_string(&speed));
}

static void print_comparison(struct invocation *invocation, const struct comparison *result,
			     double operations)
{
	const struct interval interval = result->speedup_interval;
	autotext range = { 0 };

	print_side(invocation, "config", &result->candidate, operations);
	print_side(invocation, "default", &result->base, operations);
	if (interval_is_set(interval))
		text_add_interval(&range, interval);
	else
		text_add(&range, "unconfirmed");
	invocation_print(invocation, "speedup  %.3fx: %s%s", result->speedup, text_string(&range),
			 interval.low <= 1 && interval.high >= 1 ? ", so nothing was gained" : "");
}

static void print_withdrawal(struct invocation *invocation, const struct job *job)
{
	autotext config = { 0 };

	if (!job->withdrawn.config)
		return;
	text_add_changes(&config, job->withdrawn.config, job->default_config, SHOWN_CHANGES);
	invocation_print(invocation, "An answer was withdrawn, %s, since %s", text_string(&config),
			 job->withdrawn.reason);
}

bool job_print_json(struct invocation *invocation, const struct job *job)
{
	autojson *json = job_to_json(job);

	return invocation_print_json(invocation, json);
}

int job_print_result(struct invocation *invocation, const struct job *job, struct error *err)
{
	double operations = json_number_value(job->operations);

	if (!job_print_json(invocation, job)) {
		if (job_has_best(job))
			text_add_answer_changes(&invocation->output, &job->best,
						job->default_config, operations);
		if (job->result.candidate.config)
			print_comparison(invocation, &job->result, operations);
		print_withdrawal(invocation, job);
	}
	if (job_get_error(job, err) < 0)
		return failure(err);
	if (!option_given(invocation, &quiet_option))
		warn_of_trials(job);
	if (job->state == JOB_CANCELLED)
		return fail(err, ERR_STOPPED,
			    "job %" PRIu64 " was cancelled; its %" PRId64
			    " finished trials are kept",
			    job->id, job->tried);
	return 0;
}

#define ROW "%5s  %-9s  %-8s  %-8s  %6s  %9s  %-8s  %s"

void job_print_heading(struct invocation *invocation)
{
	invocation_print(invocation, ROW, "JOB", "STATE", "OWNER", "PRIORITY", "TRIALS", "BEST",
			 "ON", "WORKLOAD");
}

static void add_owner(struct text *text, const struct job *job)
{
	const struct passwd *user = getpwuid(job->owner);

	if (job_is_inbound(job))
		text_add(text, "(fleet)");
	else if (user)
		text_add(text, user->pw_name);
	else
		text_printf(text, "%" PRIu32, job->owner);
}

static void add_workload(struct text *text, const struct job *job)
{
	text_printf(text, "%s ", job->task ? job->task : "");
	text_add_pairs(text, job->shape);
	if (job_is_inbound(job))
		text_printf(text, " (from %s)", job->fleet.from);
	else if (job->host)
		text_printf(text, " (on %s)", job->host);
}

void job_print_row(struct invocation *invocation, const struct job *job)
{
	autotext workload = { 0 };
	autotext owner = { 0 };
	char id[24], tried[24];

	snprintf(id, sizeof(id), "%" PRIu64, job->id);
	snprintf(tried, sizeof(tried), "%" PRId64, job->tried);
	add_workload(&workload, job);
	add_owner(&owner, job);
	invocation_print(invocation, ROW, id, job_state_name(job->state), text_string(&owner),
			 priority_name(job->priority), job->is_search ? tried : job->kind,
			 job_has_best(job) || job_has_leader(job)
				 ? timing_format(job_timing(job)).string
				 : "-",
			 job->task ? job->backend : "", text_string(&workload));
}

void job_print_summary(struct invocation *invocation, const struct job *job)
{
	job_print_heading(invocation);
	job_print_row(invocation, job);
	if (job->error.code)
		invocation_print(invocation, "\n%s", job->error.message);
}

void job_print_trials(struct invocation *invocation, const struct job *job)
{
	json_t *trial;
	size_t i;

	print_withdrawal(invocation, job);
	json_array_foreach(job->trials, i, trial) {
		const char *reason = json_get_string(trial, "reason");
		autotext config = { 0 };
		char score[32] = "-";

		if (i == 0)
			invocation_print(invocation, "\n%5s  %-7s  %9s  %6s  %s", "TRIAL", "STATUS",
					 job->goal != GOAL_TIME ? "FIGURE" : "TIME", "SCORE",
					 "CONFIG");
		text_add_changes(&config, json_object_get(trial, "config"), job->default_config,
				 SHOWN_CHANGES);
		if (*reason)
			text_printf(&config, "\n       %.*s", (int)strcspn(reason, "\n"), reason);
		/* With no ratio, a trial's score is only its result again. */
		if (!*reason && json_get_number(trial, "ratio") > 0)
			snprintf(score, sizeof(score), "%.3f", json_get_number(trial, "score"));
		invocation_print(invocation, "%5zu  %-7s  %9s  %6s  %s", i + 1,
				 json_get_string(trial, "status"),
				 *reason ? "-" : timing_format(timing_from_json(trial)).string,
				 score, text_string(&config));
	}
}
