#include "cli/output/format.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/output/task_options.h"
#include "cli/output/tvm_macros.h"
#include "task/device.h"

struct duration_text result_format(const json_t *result)
{
	struct duration_text figure;

	if (!json_is_number(json_object_get(result, "figure")))
		return duration_format(json_get_number(result, "seconds"));
	snprintf(figure.string, sizeof(figure.string), "%.6g", json_get_number(result, "figure"));
	return figure;
}

void text_add_speed(struct text *text, const json_t *result, double operations)
{
	double seconds = json_get_number(result, "seconds"),
	       speedup = json_get_number(result, "speedup");

	text_add(text, result_format(result).string);
	if (operations > 0 && seconds > 0)
		text_printf(text, ", %.4g GFLOP/s", operations / seconds / 1e9);
	if (speedup > 0)
		text_printf(text,
			    seconds > 0 ? ", %.2fx the default's speed"
					: ", %.2fx as good as the default",
			    speedup);
	if (json_get_bool(result, "reported"))
		text_add(text, ", not measured by the daemon");
}

void text_add_config(struct text *text, json_t *config)
{
	json_t *knobs = json_object_get(config, json_object_get(config, "entity") ? "entity" : "e"),
	       *knob;
	autojson *pairs = json_is_array(knobs) ? json_object() : json_incref(config);
	size_t i;

	json_array_foreach(knobs, i, knob)
		json_object_set(pairs, json_string_value(json_array_get(knob, 0)),
				json_array_get(knob, 2));
	text_add_pairs(text, pairs);
}

void text_add_answer_for_people(struct text *text, json_t *answer, double operations)
{
	json_t *origin = json_object_get(answer, "origin"), *stale;
	size_t start = text->length, i;

	text_add(text, "config  ");
	text_add_config(text, json_object_get(answer, "config"));
	if (json_get_integer(answer, "workspace_bytes") > 0)
		text_printf(text, "\nneeds   %" PRId64 " bytes of workspace",
			    json_get_integer(answer, "workspace_bytes"));
	if (json_is_false(json_object_get(answer, "reproducible")))
		text_add(text, "\nresults may differ from run to run");
	text_printf(text, "\nmatch   %s%s", json_get_string(answer, "match"),
		    json_get_bool(answer, "adapted") ? ", changed to fit the filter" : "");
	if (*json_get_string(origin, "target")) {
		text_add(text, json_get_bool(answer, "exact_shape") ? ", exact shape"
								    : ", nearest shape");
		json_array_foreach(json_object_get(answer, "stale"), i, stale)
			text_printf(text, ", stale %s",
				    json_is_string(stale) ? json_string_value(stale) : "?");
		text_add(text, json_object_get(answer, "figure") ? "\nfigure  " : "\ntime    ");
		text_add_speed(text, answer, operations);
		text_printf(text, " (%s)\norigin  %s", json_get_string(origin, "method"),
			    json_get_string(origin, "target"));
	}
	if (*json_get_string(origin, "package"))
		text_printf(text, ", in the package %s %s", json_get_string(origin, "package"),
			    json_get_string(origin, "version"));
	text_add(text, "\n");
	if (!text->failed)
		make_printable(text->data + start);
}

static void print_text(struct text *text, const struct printable *printable)
{
	text_add_answer_for_people(text, printable->answer, 0);
}

static void print_json(struct text *text, const struct printable *printable)
{
	if (printable->tvm_text)
		text_add(text, printable->tvm_text);
	else
		text_add_json(text, printable->answer, 0);
	text_add(text, "\n");
}

/* The macros that the source is compiled with: the config's, and the shape's if it uses any. */
static void add_macros(struct text *text, const struct printable *printable, macro_writer *write)
{
	if (!printable->shape) {
		macros_of_tvm_answer(text, printable->tvm_text, write);
		return;
	}
	if (task_may_use_shape_macros(printable->shape->task))
		macros_of_shape(text, printable->shape, write);
	macros_of_config(text, json_object_get(printable->answer, "config"), write);
}

static void write_flag(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s-D%s=", text->length > 0 ? " " : "", name);
	text_add_shell_word(text, value);
}

static void add_shell_words(struct text *text, const json_t *options)
{
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option) {
		text_add(text, text->length > 0 ? " " : "");
		text_add_shell_word(text, json_string_value(option));
	}
}

static void print_cflags(struct text *text, const struct printable *printable)
{
	add_macros(text, printable, write_flag);
	add_shell_words(text, printable->options);
	text_add(text, "\n");
}

static void add_title(struct text *text, const struct printable *printable)
{
	autotext options = { 0 };

	text_printf(text, HEADER_START "%s, from autotune. */\n",
		    printable->shape ? printable->shape->task->name : "an AutoTVM workload");
	add_shell_words(&options, printable->options);
	text->failed |= options.failed;
	if (options.length == 0)
		return;
	make_one_line(options.data);
	text_add(text, "/* It was timed with the options ");
	/* A shell reads '' as nothing, and here it keeps an option from ending the comment. */
	for (const char *at = options.data; *at; at++)
		text_printf(text, after_prefix(at, "*/") || after_prefix(at, "/*") ? "%c''" : "%c",
			    *at);
	text_add(text, " */\n");
}

static void add_directives(struct text *text, const struct printable *printable)
{
	text_add_option_directives(text, printable->options);
	add_macros(text, printable, write_define);
}

static void print_header(struct text *text, const struct printable *printable)
{
	add_title(text, printable);
	add_directives(text, printable);
}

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
	text->failed |= list.failed;
}

static bool is_for_cpu(const struct printable *printable)
{
	return printable->shape && streq(printable->shape->task->backend, CPU_DEVICE);
}

static void print_cmake(struct text *text, const struct printable *printable)
{
	macros_of_options(text, printable->options, write_cmake);
	add_macros(text, printable, write_cmake);
	if (is_for_cpu(printable)) {
		add_cmake_list(text, "AUTOTUNE_OPTIONS", printable->options,
			       option_is_for_compiler);
		add_cmake_list(text, "AUTOTUNE_LINK_OPTIONS", printable->options,
			       option_is_for_linker);
	} else {
		add_cmake_list(text, "AUTOTUNE_DEVICE_OPTIONS", printable->options, NULL);
	}
}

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
	add_macros(text, printable, write_variable);
	add_shell_words(&options, printable->options);
	if (options.length > 0)
		write_variable(text, "AUTOTUNE_OPTIONS", options.data);
	text->failed |= options.failed;
}

static void print_source(struct text *text, const struct printable *printable)
{
	add_title(text, printable);
	if (is_for_cpu(printable))
		text_add_option_pragmas(text, printable->options);
	add_directives(text, printable);
	text_add(text, "\n");
	source_add_unmarked(text, printable->shape->task->source.text);
}

static const struct format formats[] = {
	{ "text", NULL, print_text },
	{ "json", NULL, print_json },
	{ "cflags", write_flag, print_cflags },
	{ "header", write_define, print_header },
	{ "cmake", write_cmake, print_cmake },
	{ "env", write_variable, print_env },
	{ "source", write_define, print_source },
};

void format_add_config(struct text *text, const struct format *format, json_t *config)
{
	if (format->write_macro)
		macros_of_config(text, config, format->write_macro);
	else
		text_add_config(text, config);
}

const struct format *format_find(const char *name, struct error *err)
{
	autotext known = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (streq(formats[i].name, name))
			return &formats[i];
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		text_add_item(&known, formats[i].name);
	error_set(err, ERR_INPUT, "unknown format '%s'; the formats are %s", name,
		  text_string(&known));
	return NULL;
}
