/* The command that runs the search against a recording. */
#include "base/file.h"
#include "base/paths.h"
#include "cli/commands/transfer.h"
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"

static int submit(struct invocation *invocation, int fd, struct job *job, struct error *err)
{
	static const enum option passed[] = { OPTION_TRIALS, OPTION_SEED, OPTION_STRATEGY,
					      OPTION_NAME, OPTION_TARGET };
	const char *file = invocation->words[0];
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/replays");
	text_add_parameter(&path, "file", streq(file, "-") ? "" : basename(file));
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		text_add_parameter(&path, option_name(passed[i]), invocation->options[passed[i]]);
	if (text_add_goal(&path, invocation, err) < 0 ||
	    transfer_upload(invocation, &path, file, fd, &reply, err) < 0)
		return failure(err);
	return job_from_json(reply, job, err);
}

static int make_throwaway_store(char **out, struct error *err)
{
	const char *parent = path_of_temporaries();
	autofree char *dir = format_string("%s/autotune-replay.XXXXXX", parent);

	if (!dir || !mkdtemp(dir))
		return fail_errno(err, "cannot make a store in %s", parent);
	*out = STEAL(dir);
	return 0;
}

/* The engine has the store's files open by now, so nothing is left even if we are killed. */
static int replay(struct invocation *invocation, int fd, const char *throwaway, struct error *err)
{
	autojob job = { 0 };

	if (submit(invocation, fd, &job, err) < 0)
		return failure(err);
	if (throwaway)
		directory_remove(throwaway);
	if (job_wait(invocation, &job, true, !invocation->options[OPTION_QUIET], err) < 0)
		return failure(err);
	if (throwaway && job_was_interrupted()) {
		job_print_json(invocation, &job);
		return fail(err, ERR_STOPPED, "the replay was cancelled");
	}
	return job_print_result(invocation, &job, err);
}

static int run_replay(struct invocation *invocation, struct error *err)
{
	struct connection *connection = &invocation->connection;
	autofree char *throwaway = NULL;
	autoclose int fd = -1;
	int status;

	if (transfer_open(invocation->words[0], &fd, err) < 0)
		return failure(err);
	if (connection->store || connection->socket_path)
		return replay(invocation, fd, NULL, err);
	job_catch_all_interrupts();
	if (make_throwaway_store(&throwaway, err) < 0)
		return failure(err);
	connection->store = throwaway;
	connection->is_throwaway = true;
	status = replay(invocation, fd, throwaway, err);
	connection_close(connection);
	connection->store = NULL;
	directory_remove(throwaway);
	return status;
}

const struct command replay_command = {
	"replay",
	"RECORDING",
	"Run the search against a Kernel Tuner cache or a T4 file",
	TAKES(TARGET) | TAKES(NAME) | TAKES(TRIALS) | TAKES(STRATEGY) | TAKES(SEED) | TAKES(QUIET) |
		TAKES(MINIMISE) | TAKES(MAXIMISE),
	1,
	1,
	run_replay,
};
