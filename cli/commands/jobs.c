/* autotune jobs */
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

static const struct option_spec follow_option = { .name = "follow",
						  .letter = 'f',
						  .help = "show the job's progress until it ends" };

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

static int run_jobs(struct invocation *invocation, struct error *err)
{
	autojob job = { 0 };

	if (invocation->word_count == 0)
		return option_given(invocation, &follow_option)
			       ? fail_input(err, "--follow needs a job's number")
			       : list_jobs(invocation, err);
	if (job_call_by_word(invocation, "GET", &job, err) < 0)
		return failure(err);
	if (option_given(invocation, &follow_option)) {
		if (job_wait(invocation, &job, false, !option_given(invocation, &quiet_option),
			     err) < 0)
			return failure(err);
		return job_print_result(invocation, &job, err);
	}
	if (!job_print_json(invocation, &job)) {
		job_print_summary(invocation, &job);
		job_print_trials(invocation, &job);
	}
	return 0;
}

const struct command jobs_command = {
	.name = "jobs",
	.synopsis = "[JOB]",
	.summary = "List the jobs, or show one with its trials",
	.options = OPTIONS(&follow_option, &quiet_option),
	.max_words = 1,
	.run = run_jobs,
};
