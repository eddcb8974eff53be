#include "task/parse/space.h"

#include <strings.h>

#include "task/target/facts.h"

/* Lets the expressions that are parsed from now on use @name. */
static int declare(struct task_parser *p, struct expr_name name)
{
	if (!is_identifier(name.name))
		return fail_input(p->err, "'%s' is not a name that C allows", name.name);
	for (size_t i = 0; i < p->name_count; i++)
		if (streq(p->names[i].name, name.name))
			return fail_input(p->err, "the name '%s' is already taken", name.name);
	p->names[p->name_count++] = name;
	return 0;
}

static int parse_dim(struct task_parser *p, const char *name, json_t *preset)
{
	struct task *task = p->task;
	size_t at = task->dim_count;
	struct task_dim *dim = &task->dims[at];

	if (at == TASK_MAX_DIMS)
		return fail_input(p->err, "more than %d dimensions", TASK_MAX_DIMS);
	if (!value_from_json(preset, &dim->preset) ||
	    (dim->preset.kind == VALUE_STRING && !is_plain_word(dim->preset.string)))
		return fail_input(p->err, "%s must be a number, a boolean or a plain word", name);
	for (size_t i = 0; i < at; i++)
		if (strcasecmp(task->dims[i].name, name) == 0)
			return fail_input(p->err, "%s and %s would be one macro",
					  task->dims[i].name, name);
	if (declare(p, (struct expr_name){ name, SLOT_DIMS + at, NULL }) < 0)
		return failure(p->err);
	dim->name = name;
	for (; at > 0 && strcmp(task->dims[task->dims_by_name[at - 1]].name, name) > 0; at--)
		task->dims_by_name[at] = task->dims_by_name[at - 1];
	task->dims_by_name[at] = (uint8_t)task->dim_count++;
	return 0;
}

static int parse_size(struct task *task, const char *name, struct error *err)
{
	int at = name ? task_find_dim(task, name) : -1;
	struct task_dim *dim;
	int64_t preset;

	if (at < 0)
		return fail_input(err, "'%s' is not in \"shape\"", name ? name : "?");
	dim = &task->dims[at];
	if (!value_to_integer(dim->preset, &preset) || preset < 1)
		return fail_input(err, "%s must be a whole number above zero in \"shape\"", name);
	dim->preset = value_integer(preset);
	dim->is_size = true;
	return 0;
}

static int check_alias(const struct task *task, const char *name, json_t *dims, struct error *err)
{
	json_t *dim;
	size_t i;

	if (!is_identifier(name) || task_find_dim(task, name) >= 0)
		return fail_input(err, "it needs a name that C allows, and that no dimension has");
	if (json_array_size(dims) == 0)
		return fail_input(err, "it must be a list of dimensions");
	json_array_foreach(dims, i, dim)
		if (!json_is_string(dim) || task_find_dim(task, json_string_value(dim)) < 0)
			return fail_input(err, "item %zu is not in \"shape\"", i);
	return 0;
}

int task_parse_shape(struct task_parser *p, json_t *shape, json_t *sizes)
{
	const char *name;
	json_t *json;
	size_t i;

	for (i = 0; i < FACT_COUNT; i++)
		p->names[p->name_count++] =
			(struct expr_name){ fact_name(i), SLOT_FACTS + i, NULL };
	json_object_foreach(shape, name, json)
		if (parse_dim(p, name, json) < 0)
			return fail_at(p->err, "shape");
	if (json_array_size(sizes) > TASK_MAX_SIZES)
		return fail_input(p->err, "sizes: more than %d", TASK_MAX_SIZES);
	json_array_foreach(sizes, i, json)
		if (parse_size(p->task, json_string_value(json), p->err) < 0)
			return fail_at(p->err, "sizes[%zu]", i);
	json_object_foreach(p->task->aliases, name, json)
		if (check_alias(p->task, name, json, p->err) < 0)
			return fail_at(p->err, "aliases: %s", name);
	return 0;
}

static int parse_open_sizes(struct task_parser *p, const json_t *sizes)
{
	struct task *task = p->task;
	autotext flag = { 0 };
	const char *name;

	text_add(&flag, "open");
	for (size_t i = 0; i < MAX(json_array_size(sizes), 1); i++) {
		int dim;

		name = json_string_value(json_array_get(sizes, i));
		dim = name ? task_find_dim(task, name) : -1;
		if (dim < 0 || !task->dims[dim].is_size || task_opens_dim(task, (size_t)dim))
			return fail_input(p->err, "\"sizes\" must name some of the task's sizes");
		task->open_sizes[task->open_size_count++] = (uint8_t)dim;
		text_printf(&flag, "_%s", name);
	}
	name = flag.failed ? NULL : arena_strdup(&task->arena, flag.data);
	task->open_dim = task->dim_count;
	return name ? parse_dim(p, name, json_false()) : fail_memory(p->err);
}

int task_parse_open(struct task_parser *p, json_t *open)
{
	struct task *task = p->task;
	json_t *sizes = NULL;
	const struct field fields[] = {
		{ "entry", FIELD_STRING, &task->open_entry, REQUIRED },
		{ "sizes", FIELD_ARRAY, &sizes, REQUIRED },
	};

	if (!open)
		return 0;
	if (json_read_fields(open, fields, ARRAY_SIZE(fields), p->err) < 0 ||
	    parse_open_sizes(p, sizes) < 0)
		return fail_at(p->err, "open");
	if (!task_takes_name(task, task->open_entry))
		return fail_input(p->err, "open: '%s' cannot name an entry", task->open_entry);
	return 0;
}

static int parse_default(struct task_parser *p, struct task_param *param, json_t *json)
{
	if (!json)
		return fail_input(p->err, "it has no value for %s", param->name);
	if (!value_from_json(json, &param->default_literal))
		return fail_input(p->err, "%s must be a number, a boolean or a string",
				  param->name);
	if (!json_is_string(json) ||
	    task_parse_expr(p, param->name, json, SHAPE_ONLY, &param->default_expr) == 0)
		return 0;
	/* No expression, so it can only be one of the values. That is checked with the shape. */
	param->default_expr = NULL;
	param->default_problem = arena_strdup(&p->task->arena, p->err->message);
	return p->err->kind == ERR_INPUT && param->default_problem ? 0 : fail_memory(p->err);
}

static int parse_defaults(struct task_parser *p, json_t *defaults)
{
	struct task *task = p->task;
	const char *name;
	json_t *json;

	task->has_default = defaults;
	json_object_foreach(defaults, name, json)
		if (task_find_param(task, name) < 0)
			return fail_input(p->err, "'%s' is not in \"params\"", name);
	for (size_t i = 0; defaults && i < task->param_count; i++)
		if (parse_default(p, &task->params[i],
				  json_object_get(defaults, task->params[i].name)) < 0)
			return failure(p->err);
	return 0;
}

static int parse_shorthands(struct task_parser *p, json_t *shorthands)
{
	const char *name;
	json_t *json;

	if (json_object_size(shorthands) > TASK_MAX_SHORTHANDS)
		return fail_input(p->err, "more than %d names", TASK_MAX_SHORTHANDS);
	json_object_foreach(shorthands, name, json) {
		struct expr_name shorthand = { .name = name,
					       .slot = SLOT_SHORTHANDS + p->task->shorthand_count };

		if (task_parse_expr(p, name, json, WITH_PARAMS, &shorthand.meaning) < 0 ||
		    declare(p, shorthand) < 0)
			return failure(p->err);
		p->task->shorthands[p->task->shorthand_count++] = shorthand.meaning;
	}
	return 0;
}

static int check_not_macro_of_dim(const struct task *task, const char *name, struct error *err)
{
	const char *rest = task->is_external ? NULL : after_prefix(name, "SHAPE_");

	if (!rest || strpbrk(rest, "abcdefghijklmnopqrstuvwxyz"))
		return 0;
	for (size_t i = 0; i < task->dim_count; i++)
		if (strcasecmp(task->dims[i].name, rest) == 0)
			return fail_input(err, "%s and the dimension %s would be one macro", name,
					  task->dims[i].name);
	return 0;
}

int task_parse_params(struct task_parser *p, json_t *params, json_t *shorthands, json_t *defaults)
{
	struct task *task = p->task;
	const char *name;
	json_t *json;

	if (json_object_size(params) > TASK_MAX_PARAMS)
		return fail_input(p->err, "params: more than %d", TASK_MAX_PARAMS);
	task->params = arena_alloc(&task->arena, json_object_size(params), sizeof(*task->params));
	if (!task->params)
		return fail_memory(p->err);
	json_object_foreach(params, name, json) {
		size_t at = task->param_count++;

		task->params[at].name = name;
		if (check_not_macro_of_dim(task, name, p->err) < 0 ||
		    declare(p, (struct expr_name){ name, SLOT_PARAMS + at, NULL }) < 0)
			return fail_at(p->err, "params");
	}
	if (parse_shorthands(p, shorthands) < 0)
		return fail_at(p->err, "let");
	for (size_t i = 0; i < task->param_count; i++) {
		name = task->params[i].name;
		if (task_parse_expr(p, name, json_object_get(params, name), SHAPE_ONLY,
				    &task->params[i].values) < 0)
			return fail_at(p->err, "params");
	}
	return parse_defaults(p, defaults) < 0 ? fail_at(p->err, "default") : 0;
}
