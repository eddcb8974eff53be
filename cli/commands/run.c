/* Models need drivers and protobuf, which are slow to load, so another program takes over. */
#include "base/paths.h"
#include "cli/command.h"

static int exec_runner(char **argv, struct error *err)
{
	autofree char *runner = NULL;

#ifndef HAVE_ONNX
	return fail(err, ERR_FAILED,
		    "this build cannot run models: it was configured without ONNX");
#endif
	if (path_of_own(OWN_RUNNER, &runner, err) < 0)
		return failure(err);
	argv[0] = "autotune";
	execv(runner, argv);
	return fail_errno(err, "cannot start %s", runner);
}

const struct command run_command = {
	.name = "run",
	.summary = RUN_SUMMARY,
	.exec = exec_runner,
};
