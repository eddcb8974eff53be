/* The formats that a shell reads: "cflags" and "env". */
#include "cli/output/format.h"
#include "cli/source/options.h"

static void write_flag(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s-D%s=", text->length > 0 ? " " : "", name);
	text_add_shell_word(text, value);
}

static int print_cflags(struct text *text, const struct printable *printable, struct error *err)
{
	autojson *options = printable_options(printable, NULL);

	text_add_macros(text, printable, write_flag);
	text_add_option_words(text, options);
	text_add(text, "\n");
	return text_check(text, err);
}

const struct output_format cflags_output = {
	.name = "cflags",
	.write_macro = write_flag,
	.takes_native = true,
	.print = print_cflags,
};

static void write_variable(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s=", name);
	text_add_shell_word(text, value);
	text_add(text, "\n");
}

static void add_options_variable(struct text *text, const struct printable *printable,
				 const struct language *language)
{
	autojson *options = printable_options(printable, language);
	autofree char *name = format_string("AUTOTUNE_OPTIONS%s%s", language ? "_" : "",
					    language ? language_cmake_name(language) : "");
	autotext words = { 0 };

	text_add_option_words(&words, options);
	if (words.length > 0)
		write_variable(text, name, words.data);
}

static int print_env(struct text *text, const struct printable *printable, struct error *err)
{
	macros_of_options(text, printable->options, write_variable);
	text_add_variables(text, printable, write_variable);
	add_options_variable(text, printable, NULL);
	for (size_t i = 0; printable->shape && i < LANGUAGE_COUNT; i++)
		if (task_mixes_in(printable->shape->task, &languages[i]))
			add_options_variable(text, printable, &languages[i]);
	return text_check(text, err);
}

const struct output_format env_output = {
	.name = "env",
	.write_macro = write_variable,
	.takes_native = true,
	.print = print_env,
};
