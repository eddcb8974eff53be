/* The "cmake" format: a file for include(). */
#include "cli/output/format.h"
#include "cli/source/options.h"
#include "cli/source/part.h"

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

/* Left out for one source in C, which is all that most tasks have. A range is one file. */
static void add_sources(struct text *text, const struct printable *printable)
{
	const struct task *task = printable->shape->task;
	autojson *names = part_file_names(task, NULL);
	autojson *list = json_array();
	const char *source;
	json_t *name;

	if (task->source_count == 0 && task->source.language == C_LANGUAGE)
		return;
	write_cmake(text, "AUTOTUNE_LANGUAGE", language_cmake_name(task->source.language));
	json_object_foreach(names, source, name)
		if (!printable->selection || streq(source, task->source.name))
			json_array_append(list, name);
	add_cmake_list(text, "AUTOTUNE_SOURCES", list, NULL);
}

static void add_host_lists(struct text *text, const struct printable *printable)
{
	autojson *options = printable_options(printable, NULL);

	add_cmake_list(text, "AUTOTUNE_OPTIONS", options, option_is_for_compiler);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
		autojson *own = printable_options(printable, &languages[i]);
		autofree char *name =
			format_string("AUTOTUNE_OPTIONS_%s", language_cmake_name(&languages[i]));

		if (task_mixes_in(printable->shape->task, &languages[i]))
			add_cmake_list(text, name, own, option_is_for_compiler);
	}
	add_cmake_list(text, "AUTOTUNE_LINK_OPTIONS", printable->options, option_is_for_linker);
	add_sources(text, printable);
}

static int print_cmake(struct text *text, const struct printable *printable, struct error *err)
{
	macros_of_options(text, printable->options, write_cmake);
	if (!printable->selection)
		text_add_variables(text, printable, write_cmake);
	if (printable_is_for_host(printable))
		add_host_lists(text, printable);
	else
		add_cmake_list(text, "AUTOTUNE_DEVICE_OPTIONS", printable->options, NULL);
	return text_check(text, err);
}

const struct output_format cmake_output = {
	.name = "cmake",
	.write_macro = write_cmake,
	.takes_native = true,
	.takes_ranges = true,
	.print = print_cmake,
};
