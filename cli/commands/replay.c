/* The command that runs the search against a recording. */
#include "base/directory.h"
#include "base/paths.h"
#include "cli/call.h"
#include "cli/command.h"
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

static int submit(struct invocation *invocation, int fd, struct job *job, struct error *err)
{
	const char *file = invocation->words[0], *goal;
	autojson *reply = NULL;
	autotext path = { 0 };

	if (invocation_goal(invocation, &goal, err) < 0)
		return failure(err);
	text_add(&path, "/v1/replays");
	text_add_parameter(&path, "file", streq(file, "-") ? "" : basename(file));
	text_add_parameters(&path, invocation,
			    OPTIONS(&trials_option, &seed_option, &strategy_option, &name_option,
				    &target_option));
	text_add_parameter(&path, "goal", goal);
	if (upload(invocation, path.data, file, fd, &reply, err) < 0)
		return failure(err);
	return job_from_json(reply, job, err);
}

/* The engine has the store's files open by now, so nothing is left even if we are killed. */
static int replay(struct invocation *invocation, int fd, const char *temporary, struct error *err)
{
	autojob job = { 0 };

	if (submit(invocation, fd, &job, err) < 0)
		return failure(err);
	if (temporary)
		directory_remove(temporary);
	if (job_wait(invocation, &job, true, !option_given(invocation, &quiet_option), err) < 0)
		return failure(err);
	if (temporary && job_was_interrupted()) {
		job_print_json(invocation, &job);
		return fail(err, ERR_STOPPED, "the replay was cancelled");
	}
	return job_print_result(invocation, &job, err);
}

static int run_replay(struct invocation *invocation, struct error *err)
{
	struct connection *connection = &invocation->connection;
	autofree char *temporary = NULL;
	autoclose int fd = -1;
	int status;

	if (upload_open(invocation->words[0], &fd, err) < 0)
		return failure(err);
	if (connection->store || connection->socket_path)
		return replay(invocation, fd, NULL, err);
	job_catch_all_interrupts();
	temporary = format_string("%s/autotune-replay.XXXXXX", path_of_temporaries());
	if (!mkdtemp(temporary))
		return fail_errno(err, "cannot make a store in %s", path_of_temporaries());
	connection->store = temporary;
	connection->is_throwaway = true;
	status = replay(invocation, fd, temporary, err);
	connection_close(connection);
	connection->store = NULL;
	directory_remove(temporary);
	return status;
}

const struct command replay_command = {
	.name = "replay",
	.synopsis = "RECORDING",
	.summary = "Run the search against a Kernel Tuner cache or a T4 file",
	.options = OPTIONS(&target_option, &name_option, GOAL_OPTION_GROUP, &trials_option,
			   &strategy_option, &seed_option, &quiet_option),
	.min_words = 1,
	.max_words = 1,
	.run = run_replay,
};
