#include "task/source/macros.h"

#include "task/source/include.h"
#include "task/source/standard_files.h"
#include "task/toolchain/options.h"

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

		if (task_hides_dim(shape->task, i, shape->values[i]))
			continue;
		text_add(&name, "SHAPE_");
		for (const char *at = shape->task->dims[i].name; *at; at++)
			text_printf(&name, "%c", *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
		add_macro(text, text_string(&name), shape->values[i], write);
	}
}

static bool source_may_use_shape_macros(const struct task_source *source, bool finds_headers)
{
	const char *code = source->text;

	if (strstr(code, "SHAPE_") || source->headers)
		return true;
	for (struct include include; finds_headers && include_next(&code, &include);)
		if (!is_standard_header(include.name))
			return true;
	return false;
}

bool task_may_use_shape_macros(const struct task *task)
{
	/* A device's compiler has headers of its own, and finds others only through options. */
	bool finds_headers =
		task->kind->is_host || task_may_have_option(task, "@(*-I*|--include-path*)");

	for (size_t i = 0; i <= task->source_count; i++)
		if (source_may_use_shape_macros(task_source_at(task, i), finds_headers))
			return true;
	return task_may_have_option(task, "@(*SHAPE_*|-include*|-imacros*|--pre-include*)");
}

bool param_is_macro(const struct task_param *param, const json_t *value)
{
	const char *string = json_string_value(value);

	return param->is_macro && !(param->is_in_options && string &&
				    (!*string || pattern_matches("-[!0-9.]*", string)));
}

void macros_of_params(struct text *text, const struct task *task, const json_t *config,
		      macro_writer *write)
{
	for (const struct task_param *param = task->params;
	     param < task->params + task->param_count; param++) {
		json_t *json = json_object_get(config, param->name);
		struct value value;

		if (param_is_macro(param, json) && value_from_json(json, &value))
			add_macro(text, param->name, value, write);
	}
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
