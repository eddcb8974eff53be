/* The "cmake" format: a file for include(). */
#include "cli/output/format.h"
#include "cli/output/task_options.h"

static void add_cmake_argument(struct text *text, const char *value)
{
	text_add(text, is_plain_word(value) ? " " : " \"");
	for (const char *at = value; *at; at++)
		text_printf(text, strchr("\"\\$@;", *at) ? "\\%c" : "%c", *at);
	text_add(text, is_plain_word(value) ? "" : "\"");
}

static void write_cmake(struct text *text, const char *name, const char *value)
{
	text_printf(text, "set(%s", name);
	add_cmake_argument(text, value);
	text_add(text, ")\n");
}

/* Of the options that @is_wanted, or with NULL of all. An empty list is left out. */
static void add_cmake_list(struct text *text, const char *name, const json_t *options,
			   bool (*is_wanted)(const char *option))
{
	autotext list = { 0 };
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option)
		if (!is_wanted || is_wanted(json_string_value(option)))
			add_cmake_argument(&list, json_string_value(option));
	if (list.length > 0)
		text_printf(text, "set(%s%s)\n", name, list.data);
}

static void print_cmake(struct text *text, const struct printable *printable)
{
	macros_of_options(text, printable->options, write_cmake);
	text_add_macros(text, printable, write_cmake);
	if (printable_is_for_host(printable)) {
		add_cmake_list(text, "AUTOTUNE_OPTIONS", printable->options,
			       option_is_for_compiler);
		add_cmake_list(text, "AUTOTUNE_LINK_OPTIONS", printable->options,
			       option_is_for_linker);
	} else {
		add_cmake_list(text, "AUTOTUNE_DEVICE_OPTIONS", printable->options, NULL);
	}
}

const struct output_format cmake_output = {
	.name = "cmake",
	.write_macro = write_cmake,
	.print = print_cmake,
};
