/* autotune cancel */
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

/* It waits for the job to end, so that the device is free and the answer final on return. */
static int run_cancel(struct invocation *invocation, struct error *err)
{
	autojob job = { 0 };

	if (job_call_by_word(invocation, "DELETE", &job, err) < 0 ||
	    job_wait(invocation, &job, false, false, err) < 0)
		return failure(err);
	if (!job_print_json(invocation, &job))
		job_print_summary(invocation, &job);
	return 0;
}

const struct command cancel_command = {
	.name = "cancel",
	.synopsis = "JOB",
	.summary = "Stop a job, keeping what it has found",
	.min_words = 1,
	.max_words = 1,
	.run = run_cancel,
};
