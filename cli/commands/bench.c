/* autotune bench */
#include "cli/jobs/request.h"

static int run_bench(struct invocation *invocation, struct error *err)
{
	return job_submit_words(invocation, "bench", err);
}

const struct command bench_command = {
	.name = "bench",
	.synopsis = "TASK [DIM=VALUE...]",
	.summary = "Measure the stored config, or a given one, against the default",
	.options = OPTIONS(&device_option, &target_option, &compiler_option, &budget_option,
			   &trial_timeout_option, &seed_option, &cache_option, FILTER_OPTION_GROUP,
			   &wait_option, &config_option, &quiet_option),
	.min_words = 1,
	.max_words = SIZE_MAX,
	.run = run_bench,
};
