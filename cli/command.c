#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/overwrite.h"

#define CALL_SECONDS 120

static const struct option_spec options[OPTION_COUNT] = {
	[OPTION_DEVICE] = { "device", "D", "a device from `autotune devices`", 0 },
	[OPTION_TARGET] = { "target", "T", "any machine, as a TVM target", 0 },
	[OPTION_COMPILER] = { "compiler", "CC", "the C compiler that your build uses ($CC)", 0 },
	[OPTION_WORKLOAD] = { "workload", "JSON", "an AutoTVM workload: [task, argument...]", 0 },
	[OPTION_MISSES] = { "misses", NULL,
			    "instead of a task, each miss that there is a device for", 0 },
	[OPTION_PARAM] = { "param", "P=VALUES", "a command's {P}: such as 1,2,4 or range(1,9)", 0 },
	[OPTION_WHERE] = { "where", "EXPR", "try only the configs for which EXPR holds", 0 },
	[OPTION_DEFAULT] = { "default", "PAIRS", "the config to beat, such as A=1,B=2", 0 },
	[OPTION_MINIMISE] = { "minimise", NULL,
			      "a recording's objective, or a command's last number", 0 },
	[OPTION_MAXIMISE] = { "maximise", NULL, "the same, where more is better", 0 },
	[OPTION_REPEAT] = { "repeat", "N",
			    "run each config N times (3 if its time is near the best)", 0 },
	[OPTION_TRIALS] = { "trials", "N",
			    "try at most N new configs (100, unless there is a budget)", 0 },
	[OPTION_BUDGET] = { "budget", "TIME", "end within TIME, such as 90s or 10m", 0 },
	[OPTION_TRIAL_TIMEOUT] = { "trial-timeout", "TIME",
				   "the limit for a kernel's call (10s) or a command (10m)", 0 },
	[OPTION_STRATEGY] = { "strategy", "NAME", "auto, random or exhaustive (auto)", 0 },
	[OPTION_SEED] = { "seed", "N", "for the search and the inputs (random)", 0 },
	[OPTION_CACHE] = { "cache", "MODE",
			   "cold: caches are flushed before each call; warm: they are not", 0 },
	[OPTION_WORKSPACE_LIMIT] = { "workspace-limit", "SIZE",
				     "only configs that need no more memory, such as 0 or 1MiB",
				     0 },
	[OPTION_REPRODUCIBLE] = { "reproducible", NULL,
				  "only configs that give the same bits in every run", 0 },
	[OPTION_RETUNE] = { "retune", NULL, "measure again what is already stored", 0 },
	[OPTION_DETACH] = { "detach", NULL, "print the job's number, and do not wait for it", 0 },
	[OPTION_WAIT] = { "wait", NULL, "if no host of the fleet has the device, wait for one", 0 },
	[OPTION_PRIORITY] = { "priority", "LEVEL",
			      "low, normal or high, among waiting jobs (normal)", 0 },
	[OPTION_CONFIG] = { "config", "PAIRS",
			    "such as A=1,B=2, or JSON; the rest as in the default", 0 },
	[OPTION_REQUIRE] = { "require", "LEVEL", "exit 3 below kind, key, device, model or exact",
			     0 },
	[OPTION_FORMAT] = { "format", "NAME", "one of the formats above", 0 },
	[OPTION_OUTPUT] = { "output", "FILE", "write to FILE, in one step", 'o' },
	[OPTION_LOCK] = { "lock", "FILE", "the lock file (autotune.lock)", 0 },
	[OPTION_FROZEN] = { "frozen", NULL,
			    "exit 3 unless the lock file answers, for this very source", 0 },
	[OPTION_CHECK] = { "check", NULL,
			   "change nothing, and fail if an answer no longer fits its task", 0 },
	[OPTION_STRICT] = { "strict", NULL, "refuse a file that has a bad line or record", 0 },
	[OPTION_FROM] = { "from", "URL", "a TopHub mirror, or a repository in the config file", 0 },
	[OPTION_NAME] = { "name", "NAME", "what to call the task or the package", 0 },
	[OPTION_VERSION] = { "version", "N.N", "the package's version (the next)", 0 },
	[OPTION_KEY] = { "key", "FILE", "the secret key, in minisign's format", 0 },
	[OPTION_NEW_KEY] = { "new-key", NULL, "make that key, and FILE.pub, if it does not exist",
			     0 },
	[OPTION_CLEAR] = { "clear", NULL, "forget them", 0 },
	[OPTION_OLDER_THAN] = { "older-than", "TIME", "spare what is newer than this (90d)", 0 },
	[OPTION_KEEP] = { "keep", "N", "spare each workload's N best trials (20)", 0 },
	[OPTION_DRY_RUN] = { "dry-run", NULL, "only count what would go", 0 },
	[OPTION_TIMEOUT] = { "timeout", "TIME", "how long to wait for the daemon (150ms)", 0 },
	[OPTION_FOLLOW] = { "follow", NULL, "show the job's progress until it ends", 'f' },
	[OPTION_QUIET] = { "quiet", NULL, "no progress and no warnings", 'q' },
	[OPTION_SOCKET] = { "socket", "PATH", "ask the daemon that listens here", 0 },
	[OPTION_STORE] = { "store", "DIR", "use this store, with no daemon", 0 },
	[OPTION_JSON] = { "json", NULL, "print JSON", 0 },
	[OPTION_HELP] = { "help", NULL, "print this", 'h' },
};

const char *option_name(enum option option)
{
	return options[option].name;
}

void text_add_option(struct text *command, enum option option, const char *value)
{
	if (!value)
		return;
	text_printf(command, " --%s ", option_name(option));
	text_add_shell_word(command, value);
}

/* NULL unless the command takes it. */
static const struct option_spec *spec_of(const struct command *command,
					 const struct invocation *invocation, size_t option)
{
	if (option >= OPTION_COUNT)
		return &invocation->own_options[option - OPTION_COUNT];
	return option >= OPTION_SOCKET || command->options >> option & 1 ? &options[option] : NULL;
}

/* Sets *@attached to a value that is in the same word. Names are never abbreviated. */
static int find_option(const struct command *command, const struct invocation *invocation,
		       const char *word, const char **attached)
{
	if (streq(word, "--minimize") || streq(word, "--maximize"))
		word = word[3] == 'i' ? "--minimise" : "--maximise";
	for (size_t i = 0; i < OPTION_COUNT + invocation->own_option_count; i++) {
		const struct option_spec *spec = spec_of(command, invocation, i);
		const char *rest =
			spec && word[1] == '-' ? after_prefix(word + 2, spec->name) : NULL;

		if (rest && (!*rest || *rest == '=')) {
			*attached = *rest ? rest + 1 : NULL;
			return (int)i;
		}
		if (spec && word[1] == spec->letter) {
			*attached = word[2] ? word + 2 : NULL;
			return (int)i;
		}
	}
	return -1;
}

/* Returns how many words it used. */
static int take_option(const struct command *command, char **argv, struct invocation *out,
		       struct error *err)
{
	const char *attached, *value;
	int option = find_option(command, out, argv[0], &attached);
	const struct option_spec *spec;

	if (option < 0)
		return fail_input(err, "%s has no option %s; see autotune %s --help", command->name,
				  argv[0], command->name);
	spec = spec_of(command, out, (size_t)option);
	value = attached ? attached : argv[1];
	if (!spec->value && attached)
		return fail_input(err, "--%s takes no value", spec->name);
	if (spec->value && (!value || !*value))
		return fail_input(err, "--%s needs a value", spec->name);
	if (option == OPTION_PARAM || option == OPTION_WHERE || option == OPTION_DEFAULT ||
	    option >= OPTION_COUNT) {
		if (out->repeated_count == MAX_REPEATED)
			return fail_input(err, "there are more than %d options such as --%s",
					  MAX_REPEATED, spec->name);
		out->repeated[out->repeated_count++] =
			(struct repeated){ (size_t)option, spec->value ? value : "" };
	}
	if (option < OPTION_COUNT)
		out->options[option] = spec->value ? value : "";
	return spec->value && !attached ? 2 : 1;
}

static int parse(const struct command *command, int argc, char **argv, struct invocation *out,
		 struct error *err)
{
	bool options_ended = false;

	out->words = argv;
	for (int i = 0, used; i < argc; i += used) {
		used = 1;
		if (options_ended || argv[i][0] != '-' || !argv[i][1])
			argv[out->word_count++] = argv[i];
		else if (streq(argv[i], "--"))
			options_ended = true;
		else if ((used = take_option(command, argv + i, out, err)) < 0)
			return used;
		if (!options_ended)
			out->dashes_at = out->word_count;
	}
	if (out->options[OPTION_HELP])
		return 0;
	if (out->word_count < command->min_words || out->word_count > command->max_words)
		return fail_input(err, "usage: autotune %s %s", command->name, command->synopsis);
	if (out->options[OPTION_SOCKET] && out->options[OPTION_STORE])
		return fail_input(err, "give --socket or --store, not both");
	out->connection.socket_path = out->options[OPTION_SOCKET];
	out->connection.store = out->options[OPTION_STORE];
	return 0;
}

static void add_option_help(struct text *text, const struct option_spec *spec)
{
	char spelling[48];

	if (!spec || !spec->help)
		return;
	snprintf(spelling, sizeof(spelling), "--%s %s", spec->name, spec->value ? spec->value : "");
	text_printf(text, spec->letter ? "  -%c, " : "     %c", spec->letter ? spec->letter : ' ');
	text_printf(text, "%-22s %s\n", spelling, spec->help);
}

int command_invoke(const struct command *command, int argc, char **argv,
		   struct invocation *invocation, struct error *err)
{
	/* A shell's >> would append to a store. */
	if (parse(command, argc, argv, invocation, err) < 0 ||
	    overwrite_check("/dev/stdout", true, err) < 0)
		return failure(err);
	if (!invocation->options[OPTION_HELP])
		return command->run(invocation, err);
	text_printf(&invocation->output, "Usage: autotune %s %s\n\n%s.\n\n", command->name,
		    command->synopsis, command->summary);
	for (size_t i = 0; i < invocation->own_option_count; i++)
		add_option_help(&invocation->output, &invocation->own_options[i]);
	for (size_t i = 0; i < OPTION_COUNT; i++)
		add_option_help(&invocation->output, spec_of(command, invocation, i));
	return 0;
}

int invocation_flush(struct invocation *invocation, struct error *err)
{
	struct text *output = &invocation->output;
	int status = text_check(output, err);

	if (status == 0 && write_all(STDOUT_FILENO, output->data, output->length) < 0)
		status = fail_errno(err, "cannot write to standard output");
	text_free(output);
	return status;
}

int invocation_end(struct invocation *invocation, int status, struct error *err)
{
	struct error unheard;
	int printed = invocation_flush(invocation, status < 0 ? &unheard : err);

	if (status < 0 || printed < 0)
		log_error("%s", err->message);
	connection_close(&invocation->connection);
	return status < 0 || printed < 0 ? error_face(err->kind)->exit_status : 0;
}

int pairs_to_json(char *const *words, size_t count, json_t **out, struct error *err)
{
	autojson *object = json_object();

	for (size_t i = 0; i < count; i++)
		if (pairs_read(words[i], object, err) < 0)
			return failure(err);
	return json_give(out, STEAL(object), err);
}

int invocation_filter(const struct invocation *invocation, struct filter *out, struct error *err)
{
	return filter_parse(invocation->options[OPTION_WORKSPACE_LIMIT],
			    invocation->options[OPTION_REPRODUCIBLE] ? "true" : NULL, out, err);
}

int invocation_call(struct invocation *invocation, const char *method, const char *path,
		    const json_t *body, json_t **reply, struct error *err)
{
	return connection_call(
		&invocation->connection,
		&(struct http_call){
			.method = method, .path = path, .body = body, .timeout = CALL_SECONDS },
		reply, err);
}

bool invocation_print_json(struct invocation *invocation, const json_t *json)
{
	if (!invocation->options[OPTION_JSON])
		return false;
	text_add_json(&invocation->output, json, 0);
	text_add(&invocation->output, "\n");
	return true;
}

void invocation_print(struct invocation *invocation, const char *format, ...)
{
	autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&line, format, args) < 0)
		line = NULL;
	va_end(args);
	if (!line) {
		invocation->output.failed = true;
		return;
	}
	make_printable(line);
	text_add_line(&invocation->output, line);
}
