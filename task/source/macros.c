#include "task/source/macros.h"

#include "task/source/include.h"
#include "task/source/standard_files.h"

void write_define(struct text *text, const char *name, const char *value)
{
	text_printf(text, "#define %s %s\n", name, value);
}

static void add_macro(struct text *text, const char *name, struct value value, macro_writer *write)
{
	autotext written = { 0 };

	text_add_value(&written, value);
	write(text, name, text_string(&written));
}

void macros_of_shape(struct text *text, const struct shape *shape, macro_writer *write)
{
	for (size_t i = 0; i < shape->task->dim_count; i++) {
		autotext name = { 0 };

		text_add(&name, "SHAPE_");
		for (const char *at = shape->task->dims[i].name; *at; at++)
			text_printf(&name, "%c", *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
		add_macro(text, text_string(&name), shape->values[i], write);
	}
}

bool task_may_use_shape_macros(const struct task *task)
{
	/* A device's compiler has headers of its own, and finds others only through options. */
	bool finds_headers = task->kind->is_host;
	const char *code = task->source.text;
	json_t *option;
	size_t i;

	if (strstr(code, "SHAPE_"))
		return true;
	json_array_foreach(task->options, i, option) {
		const char *word = json_string_value(option);

		if (strstr(word, "SHAPE_") || after_prefix(word, "-include") ||
		    after_prefix(word, "-imacros") || after_prefix(word, "--pre-include"))
			return true;
		finds_headers |= strstr(word, "-I") || after_prefix(word, "--include-path");
	}
	for (struct include include; finds_headers && include_next(&code, &include);)
		if (!is_standard_header(include.name))
			return true;
	return false;
}

void macros_of_config(struct text *text, json_t *config, macro_writer *write)
{
	struct value value;
	const char *name;
	json_t *json;

	json_object_foreach(config, name, json)
		if (value_from_json(json, &value))
			add_macro(text, name, value, write);
}
