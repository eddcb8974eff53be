#include "cli/command.h"

#include "base/memory.h"
#include "base/overwrite.h"

/* A new array of all its options, in the order of --help, and then NULL. */
static const struct option_spec **list_options(const struct command *command)
{
	static const struct option_spec *const common[] = { &socket_option, &store_option,
							    &json_option, &help_option, NULL };
	const struct option_spec **all;
	size_t rows = 0, listed = 0;

	while (command->option_table && command->option_table[rows].name)
		rows++;
	while (command->options && command->options[listed])
		listed++;
	all = xcalloc(rows + listed + ARRAY_SIZE(common), sizeof(const struct option_spec *));
	for (size_t i = 0; i < rows + listed; i++)
		all[i] = i < rows ? &command->option_table[i] : command->options[i - rows];
	memcpy(all + rows + listed, common, sizeof(common));
	return all;
}

/* Sets *@attached to a value that is in the same word, or NULL. Names are never abbreviated. */
static bool names_option(const char *word, const struct option_spec *option, const char **attached)
{
	const char *rest;

	if (word[1] != '-') {
		*attached = word[2] ? word + 2 : NULL;
		return word[1] == option->letter;
	}
	rest = after_prefix(word + 2, option->name);
	if ((!rest || (*rest && *rest != '=')) && option->alias)
		rest = after_prefix(word + 2, option->alias);
	*attached = rest && *rest == '=' ? rest + 1 : NULL;
	return rest && (!*rest || *attached);
}

/* Returns how many words it used. */
static int take_option(const struct option_spec **options, char **argv, struct invocation *out,
		       struct error *err)
{
	const struct option_spec *option;
	const char *attached = NULL, *value;

	while ((option = *options) && !names_option(argv[0], option, &attached))
		options++;
	if (!option)
		return fail_input(err, "%s has no option %s; see autotune %s --help", out->name,
				  argv[0], out->name);
	value = attached ? attached : argv[1];
	if (!option->value && attached)
		return fail_input(err, "--%s takes no value", option->name);
	if (option->value && (!value || !*value))
		return fail_input(err, "--%s needs a value", option->name);
	out->uses[out->use_count++] = (struct option_use){ option, option->value ? value : "" };
	return option->value && !attached ? 2 : 1;
}

static int parse(const struct option_spec **options, int argc, char **argv, struct invocation *out,
		 struct error *err)
{
	bool options_ended = false;

	out->words = argv;
	out->uses = xcalloc((size_t)argc + 1, sizeof(*out->uses));
	for (int i = 0, used; i < argc; i += used) {
		used = 1;
		if (options_ended || argv[i][0] != '-' || !argv[i][1])
			argv[out->word_count++] = argv[i];
		else if (streq(argv[i], "--"))
			options_ended = true;
		else if ((used = take_option(options, argv + i, out, err)) < 0)
			return used;
		if (!options_ended)
			out->dashes_at = out->word_count;
	}
	out->connection.socket_path = option_value(out, &socket_option);
	out->connection.store = option_value(out, &store_option);
	return 0;
}

static int check_usage(const struct command *command, const struct invocation *invocation,
		       struct error *err)
{
	if (invocation->word_count < command->min_words ||
	    invocation->word_count > command->max_words)
		return fail_usage(invocation, err);
	if (invocation->connection.socket_path && invocation->connection.store)
		return fail_input(err, "give --socket or --store, not both");
	return 0;
}

static void add_help(struct text *text, const struct command *command,
		     const struct option_spec **options)
{
	text_printf(text, "Usage: autotune %s %s\n\n%s.\n\n", command->name, command->synopsis,
		    command->summary);
	for (const struct option_spec *option; (option = *options); options++) {
		autofree char *spelling =
			format_string("--%s %s", option->name, option->value ? option->value : "");

		if (option->help && option->letter)
			text_printf(text, "  -%c, %-22s %s\n", option->letter, spelling,
				    option->help);
		else if (option->help)
			text_printf(text, "      %-22s %s\n", spelling, option->help);
	}
}

int command_invoke(const struct command *command, int argc, char **argv,
		   struct invocation *invocation, struct error *err)
{
	autofree const struct option_spec **options = list_options(command);
	bool wants_help;

	invocation->name = command->name;
	invocation->synopsis = command->synopsis;
	if (parse(options, argc, argv, invocation, err) < 0)
		return failure(err);
	wants_help = option_given(invocation, &help_option);
	if (!wants_help && check_usage(command, invocation, err) < 0)
		return failure(err);
	/* A shell's >> would append to a store. */
	if (overwrite_check("/dev/stdout", true, err) < 0)
		return failure(err);
	if (!wants_help)
		return command->run(invocation, err);
	add_help(&invocation->output, command, options);
	return 0;
}
