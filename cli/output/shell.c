/* The formats that a shell reads: "cflags" and "env". */
#include "cli/output/format.h"
#include "cli/output/task_options.h"

static void write_flag(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s-D%s=", text->length > 0 ? " " : "", name);
	text_add_shell_word(text, value);
}

static void print_cflags(struct text *text, const struct printable *printable)
{
	text_add_macros(text, printable, write_flag);
	text_add_options(text, printable);
	text_add(text, "\n");
}

const struct output_format cflags_output = {
	.name = "cflags",
	.write_macro = write_flag,
	.print = print_cflags,
};

static void write_variable(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s=", name);
	text_add_shell_word(text, value);
	text_add(text, "\n");
}

static void print_env(struct text *text, const struct printable *printable)
{
	autotext options = { 0 };

	macros_of_options(text, printable->options, write_variable);
	text_add_macros(text, printable, write_variable);
	text_add_options(&options, printable);
	if (options.length > 0)
		write_variable(text, "AUTOTUNE_OPTIONS", options.data);
}

const struct output_format env_output = {
	.name = "env",
	.write_macro = write_variable,
	.print = print_env,
};
