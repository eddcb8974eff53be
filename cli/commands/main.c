/* autotune. Makefiles run it thousands of times, so it links nothing that is slow to load. */
#include "base/memory.h"
#include "base/overwrite.h"
#include "cli/command.h"

/* In the order of --help. Each NAME is the NAME_command of NAME.c; run.c has "compile" too. */
/* clang-format off */
#define COMMANDS(X) \
	X(tune) X(get) X(explain) X(lock) X(bench) X(jobs) X(cancel) X(misses) \
	X(import) X(export) X(pull) X(pack) X(packages) X(report) \
	X(tasks) X(space) X(devices) X(target) X(replay) \
	X(backup) X(check) X(prune) X(doctor) X(run) X(compile)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)
static const struct command *const commands[] = { COMMANDS(ADDRESS) };

static void add_overview(struct text *text)
{
	text_add(text, "Usage: autotune COMMAND [OPTION...]\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		text_printf(text, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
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
	/* The options before the name move up over it. */
	memmove(argv + 2, argv + 1, (size_t)(at - 1) * sizeof(*argv));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(commands[i]->name, name))
			return commands[i]->exec ? commands[i]->exec(argv + 1, err)
						 : command_invoke(commands[i], argc - 2, argv + 2,
								  invocation, err);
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
