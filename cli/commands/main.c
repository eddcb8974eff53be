/* autotune. Makefiles run it thousands of times, so it links nothing that is slow to load. */
#include "base/memory.h"
#include "base/overwrite.h"
#include "base/paths.h"
#include "cli/command.h"

static const struct command *const commands[] = {
	&tune_command,	&get_command,	  &explain_command,  &lock_command,   &bench_command,
	&jobs_command,	&cancel_command,  &misses_command,   &import_command, &export_command,
	&pull_command,	&pack_command,	  &packages_command, &report_command, &tasks_command,
	&space_command, &devices_command, &target_command,   &replay_command, &backup_command,
	&check_command, &prune_command,	  &doctor_command,
};

static void add_overview(struct text *text)
{
	text_add(text, "Usage: autotune COMMAND [OPTION...]\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		text_printf(text, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	text_printf(text, "  %-9s %s\n", "run", RUN_SUMMARY);
	text_add(text, "\nSee autotune COMMAND --help, and autotune(1).\n");
}

/* --socket, --store and --json may also stand before the command's name. */
static int find_name(int argc, char **argv)
{
	int at = 1;

	while (at < argc && (after_prefix(argv[at], "--socket") ||
			     after_prefix(argv[at], "--store") || streq(argv[at], "--json")))
		at += streq(argv[at], "--socket") || streq(argv[at], "--store") ? 2 : 1;
	return at;
}

/* Models need drivers and protobuf, so another program takes this process over. */
static int become_runner(char **argv, struct error *err)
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

static int run(int argc, char **argv, struct invocation *invocation, struct error *err)
{
	int at = find_name(argc, argv);
	const char *name = at < argc ? argv[at] : NULL;

	if (!name)
		return fail_input(err, "no command is given; see autotune --help");
	if (streq(name, "--help") || streq(name, "-h") || streq(name, "help")) {
		add_overview(&invocation->output);
		return 0;
	}
	if (streq(name, "--version")) {
		text_add(&invocation->output, "autotune " PACKAGE_VERSION "\n");
		return 0;
	}
	memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof(*argv));
	if (streq(name, "run"))
		return become_runner(argv + 1, err);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(commands[i]->name, name))
			return command_invoke(commands[i], argc - 2, argv + 2, invocation, err);
	return fail_input(err, "there is no command '%s'; see autotune --help", name);
}

int main(int argc, char **argv)
{
	struct invocation invocation = { 0 };
	struct error err;

	memory_exit_on_failure();
	overwrite_track_inputs();
	return invocation_end(&invocation, run(argc, argv, &invocation, &err), &err);
}
