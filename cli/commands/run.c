/* Models need drivers and protobuf, which are slow to load, so another program takes over. */
#include "base/paths.h"
#include "cli/command.h"

/* It tells the command by the name that it is given. */
static int exec_runner_as(char *name, char **argv, struct error *err)
{
	autofree char *runner = NULL;

#ifndef HAVE_ONNX
	return fail(err, ERR_FAILED,
		    "this build cannot run models: it was configured without ONNX");
#endif
	if (path_of_own(OWN_RUNNER, &runner, err) < 0)
		return failure(err);
	argv[0] = name;
	execv(runner, argv);
	return fail_errno(err, "cannot start %s", runner);
}

static int exec_runner(char **argv, struct error *err)
{
	return exec_runner_as("autotune", argv, err);
}

static int exec_compiler(char **argv, struct error *err)
{
	return exec_runner_as(COMPILER_NAME, argv, err);
}

const struct command compile_command = {
	.name = "compile",
	.summary = COMPILE_SUMMARY,
	.exec = exec_compiler,
};

const struct command run_command = {
	.name = "run",
	.summary = RUN_SUMMARY,
	.exec = exec_runner,
};
