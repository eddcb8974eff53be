#include "task/t1/translator.h"

#include "task/source/files.h"

void t1_defer(struct t1 *t1, int status)
{
	if (status == ERR_INPUT || status == ERR_ZERO_DIVISION)
		text_printf(&t1->cannot_run, "%s%s", t1->cannot_run.length > 0 ? "; " : "",
			    t1->err->message);
	else if (status < 0)
		t1->out_of_memory = true;
}

int t1_parse_expr(struct t1 *t1, const json_t *json, const struct expr **out)
{
	const struct expr_scope scope = { t1->names, t1->name_count };

	if (json_is_array(json))
		return fail_input(t1->err, "expected a number or an expression, not a list");
	return expr_from_json(&t1->arena, json, &scope, out, t1->err);
}

int t1_find_content(struct t1 *t1, const char *field, const char *name, const char **out)
{
	*out = json_string_value(json_object_get(json_object_get(t1->definition, field), name));
	if (*out)
		return 0;
	if (!*name)
		return fail_input(t1->err, "it names no file");
	return fail_input(t1->err, "\"%s\" lacks the content of '%s'", field, name);
}

int t1_read_data(struct t1 *t1, const char *name, const char **base64)
{
	if (t1->path && inline_data(t1->definition, t1->path, name, t1->err) < 0)
		return failure(t1->err);
	return t1_find_content(t1, "data", name, base64);
}
