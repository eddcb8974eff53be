/* autotune tune: of a task, of the misses, or of a command. */
#include "cli/external/tune.h"
#include "cli/external/task.h"
#include "cli/jobs/request.h"
#include "cli/jobs/tune_misses.h"

static const struct option_spec misses_option = {
	.name = "misses", .help = "instead of a task, each miss that there is a device for"
};

static int tune_program(struct invocation *invocation, struct error *err)
{
	const struct option_spec *misplaced = option_first_given(
		invocation,
		OPTIONS(&compiler_option, &misses_option, &cache_option, FILTER_OPTION_GROUP,
			&detach_option, &wait_option, &priority_option));
	struct job_spec spec;

	if (misplaced)
		return fail_input(err, "--%s is not for a command, which runs here and as it is",
				  misplaced->name);
	if (job_spec_from_options(invocation, "tune", &spec, err) < 0)
		return failure(err);
	return program_tune(invocation, spec, err);
}

static int run_tune(struct invocation *invocation, struct error *err)
{
	const struct option_spec *for_command =
		option_first_given(invocation, OPTIONS(COMMAND_OPTION_GROUP));
	bool of_misses = option_given(invocation, &misses_option);

	if (invocation->dashes_at < invocation->word_count)
		return tune_program(invocation, err);
	if (for_command)
		return fail_input(err, "--%s is for a command, which goes last, after --",
				  for_command->name);
	if (of_misses && option_given(invocation, &target_option))
		return fail_input(err, "each miss has its own target; --device picks among them");
	if ((invocation->word_count > 0) == of_misses)
		return fail_usage(invocation, err);
	return of_misses ? tune_misses(invocation, err) : job_submit_words(invocation, "tune", err);
}

const struct command tune_command = {
	.name = "tune",
	.synopsis = "TASK [DIM=VALUE...] | --misses | --name NAME --param P=1,2,4 -- COMMAND {P}",
	.summary = "Search for the best config, and store every trial",
	.options = OPTIONS(&device_option, &target_option, &compiler_option, &misses_option,
			   COMMAND_OPTION_GROUP, &trials_option, &budget_option, &variants_option,
			   &trial_timeout_option, &strategy_option, &seed_option, &cache_option,
			   FILTER_OPTION_GROUP, &retune_option, &detach_option, &wait_option,
			   &priority_option, &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_tune,
};
