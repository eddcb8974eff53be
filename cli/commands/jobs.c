/* The commands for jobs that exist: jobs and cancel. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

static int call_for_job(struct invocation *invocation, const char *method, struct job *job,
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

static int list_jobs(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	autojob job = { 0 };
	json_t *json;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/jobs", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	job_print_heading(invocation);
	json_array_foreach(json_object_get(reply, "jobs"), i, json) {
		if (job_from_json(json, &job, err) < 0)
			return failure(err);
		job_print_row(invocation, &job);
	}
	return 0;
}

static void print_job(struct invocation *invocation, const struct job *job)
{
	job_print_heading(invocation);
	job_print_row(invocation, job);
	if (job->error.code)
		invocation_print(invocation, "\n%s",
				 job->error.message);
}

static int run_jobs(struct invocation *invocation, struct error *err)
{
	autojob job = { 0 };

	if (invocation->word_count == 0)
		return invocation->options[OPTION_FOLLOW]
			       ? fail_input(err, "--follow needs a job's number")
			       : list_jobs(invocation, err);
	if (call_for_job(invocation, "GET", &job, err) < 0)
		return failure(err);
	if (invocation->options[OPTION_FOLLOW]) {
		if (job_wait(invocation, &job, false, !invocation->options[OPTION_QUIET], err) <
		    0)
			return failure(err);
		return job_print_result(invocation, &job, err);
	}
	if (!job_print_json(invocation, &job)) {
		print_job(invocation, &job);
		job_print_trials(invocation, &job);
	}
	return 0;
}

/* It waits for the job to wind up, so that the device is free and the answer final on return. */
static int run_cancel(struct invocation *invocation, struct error *err)
{
	autojob job = { 0 };

	if (call_for_job(invocation, "DELETE", &job, err) < 0 ||
	    job_wait(invocation, &job, false, false, err) < 0)
		return failure(err);
	if (!job_print_json(invocation, &job))
		print_job(invocation, &job);
	return 0;
}

const struct command jobs_command = {
	"jobs",
	"[JOB]",
	"List the jobs, or show one with its trials",
	TAKES(FOLLOW) | TAKES(QUIET),
	0,
	1,
	run_jobs,
};

const struct command cancel_command = {
	"cancel", "JOB", "Stop a job, keeping what it has found", 0, 1, 1, run_cancel,
};
