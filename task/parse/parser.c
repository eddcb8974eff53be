#include "task/parse/parser.h"

#include <stdio.h>

int task_parse_expr(struct task_parser *p, const char *field, json_t *json, enum expr_inputs inputs,
		    const struct expr **out)
{
	const struct expr_scope scope = { p->names, p->name_count };
	size_t params;

	*out = NULL;
	if (!json)
		return 0;
	if (expr_from_json(&p->task->arena, json, &scope, out, p->err) < 0)
		return fail_at(p->err, "%s", field);
	params = params_needed(*out);
	if (inputs == SHAPE_ONLY && params > 0)
		return fail_input(
			p->err,
			"%s: '%s' must be the same for every config, but uses the parameter %s",
			field, (*out)->text, p->task->params[params - 1].name);
	return 0;
}

int task_parse_exprs(struct task_parser *p, const char *field, json_t *json,
		     enum expr_inputs inputs, struct exprs *out)
{
	out->count = json_array_size(json);
	if (out->count > TASK_MAX_CONDITIONS)
		return fail_input(p->err, "%s: more than %d", field, TASK_MAX_CONDITIONS);
	out->items = arena_alloc(&p->task->arena, out->count, sizeof(void *));
	if (!out->items)
		return fail_memory(p->err);
	for (size_t i = 0; i < out->count; i++) {
		char item[64];

		snprintf(item, sizeof(item), "%s[%zu]", field, i);
		if (task_parse_expr(p, item, json_array_get(json, i), inputs, &out->items[i]) < 0)
			return failure(p->err);
	}
	return 0;
}
