#include "client/format.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/tvm_macros.h"
#include "core/source.h"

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
	if (strstr(printable->shape->task->source.text, "SHAPE_"))
		macros_of_shape(text, printable->shape, write);
	macros_of_config(text, json_object_get(printable->answer, "config"), write);
}

static void write_flag(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s-D%s=", text->length > 0 ? " " : "", name);
	text_add_shell_word(text, value);
}

static void print_cflags(struct text *text, const struct printable *printable)
{
	add_macros(text, printable, write_flag);
	text_add(text, "\n");
}

static void print_header(struct text *text, const struct printable *printable)
{
	text_printf(text, "/* A config for %s, from autotune. */\n",
		    printable->shape ? printable->shape->task->name : "an AutoTVM workload");
	add_macros(text, printable, write_define);
}

static void write_cmake(struct text *text, const char *name, const char *value)
{
	text_printf(text, "set(%s ", name);
	text_add(text, is_plain_word(value) ? "" : "\"");
	for (const char *at = value; *at; at++)
		text_printf(text, strchr("\"\\$@;", *at) ? "\\%c" : "%c", *at);
	text_add(text, is_plain_word(value) ? ")\n" : "\")\n");
}

static void print_cmake(struct text *text, const struct printable *printable)
{
	add_macros(text, printable, write_cmake);
}

static void write_variable(struct text *text, const char *name, const char *value)
{
	text_printf(text, "%s=", name);
	text_add_shell_word(text, value);
	text_add(text, "\n");
}

static void print_env(struct text *text, const struct printable *printable)
{
	add_macros(text, printable, write_variable);
}

static void print_source(struct text *text, const struct printable *printable)
{
	print_header(text, printable);
	text_add(text, "\n");
	source_add_unmarked(text, printable->shape->task->source.text);
}

static const struct format formats[] = {
	{ "text", false, print_text },	  { "json", false, print_json },
	{ "cflags", true, print_cflags }, { "header", true, print_header },
	{ "cmake", true, print_cmake },	  { "env", true, print_env },
	{ "source", true, print_source },
};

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
