#include "task/t1/space.h"

#include "task/workload/workload.h"

/* Values are written by hand inside JSON, so its true and false occur too. */
static int evaluate_values(struct t1 *t1, const json_t *json, struct value *out)
{
	static const struct expr_name names[] = { { .name = "false", .slot = 0 },
						  { .name = "true", .slot = 1 } };
	const struct value slots[] = { value_bool(false), value_bool(true) };
	const struct expr_scope scope = { names, ARRAY_SIZE(names) };
	const struct expr *expr;

	if (expr_from_json(&t1->arena, json, &scope, &expr, t1->err) < 0 ||
	    expr_eval_within(expr, slots, &t1->work, &t1->arena, out, t1->err) < 0)
		return failure(t1->err);
	if (out->kind != VALUE_LIST || out->count == 0)
		return fail_input(t1->err, "'%.200s' is not a list of values", expr->text);
	if (out->count > PARAM_MAX_VALUES)
		return fail_input(t1->err, "there are more than %d", PARAM_MAX_VALUES);
	for (size_t i = 0; i < out->count; i++)
		if (out->items[i].kind == VALUE_LIST)
			return fail_input(t1->err, "a value cannot be a list");
	return 0;
}

static int translate_param(struct t1 *t1, json_t *json, json_t *params)
{
	size_t at = t1->param_count;
	struct value *values = &t1->values[at];
	autojson *list = json_array();
	const char *name = "";
	json_t *given = NULL;
	const struct field fields[] = {
		{ "Name", FIELD_STRING, &name, REQUIRED },
		{ "Values", FIELD_ANY, &given, REQUIRED },
	};

	if (json_pick_fields(json, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (json_object_get(params, name))
		return fail_input(t1->err, "the name is already taken");
	if (evaluate_values(t1, given, values) < 0)
		return fail_at(t1->err, "Values");
	for (size_t i = 0; i < values->count; i++)
		t1_push(t1, list, value_to_json(values->items[i]));
	t1->names[at] = (struct expr_name){ name, SLOT_PARAMS + at, NULL };
	t1->name_count = ++t1->param_count;
	t1_put(t1, params, name, STEAL(list));
	return 0;
}

static int translate_params(struct t1 *t1, json_t *list)
{
	autojson *params = json_object();
	json_t *json;
	size_t i;

	if (json_array_size(list) > TASK_MAX_PARAMS)
		return fail_input(t1->err, "TuningParameters: more than %d", TASK_MAX_PARAMS);
	json_array_foreach(list, i, json)
		if (translate_param(t1, json, params) < 0)
			return fail_at(t1->err, "TuningParameters[%zu] (%s)", i,
				       json_get_string(json, "Name"));
	t1_put(t1, t1->definition, "params", STEAL(params));
	return 0;
}

/* Real files wrap a Default in a list, and give one that a sole value contradicts. */
static int find_default(struct value values, const json_t *given)
{
	struct value wanted;
	int at;

	if (json_array_size(given) == 1)
		given = json_array_get(given, 0);
	if (values.count == 1)
		return 0;
	if (!value_from_json(given, &wanted))
		return -1;
	at = value_find(values, wanted);
	if (at < 0 && wanted.kind == VALUE_STRING)
		at = value_find(values, value_from_word(wanted.string));
	return at;
}

static bool bind_default(const struct t1 *t1, json_t *params, struct value *slots)
{
	for (size_t i = 0; i < t1->param_count; i++) {
		int at = find_default(t1->values[i],
				      json_object_get(json_array_get(params, i), "Default"));

		if (at < 0)
			return false;
		slots[SLOT_PARAMS + i] = t1->values[i].items[at];
	}
	return true;
}

static void put_default(struct t1 *t1, const struct value *slots)
{
	json_t *config = json_object();

	for (size_t i = 0; i < t1->param_count; i++)
		t1_put(t1, config, t1->names[i].name, value_to_json(slots[SLOT_PARAMS + i]));
	t1_put(t1, t1->definition, "default", config);
}

/* "Parameters" is not read: real files leave names out of it. */
static int parse_condition(struct t1 *t1, json_t *json, const struct expr **out)
{
	json_t *expression = NULL;
	const struct field field = { "Expression", FIELD_ANY, &expression, REQUIRED };

	if (json_pick_fields(json, &field, 1, t1->err) < 0)
		return failure(t1->err);
	return t1_parse_expr(t1, expression, out);
}

int t1_translate_space(struct t1 *t1, json_t *space)
{
	json_t *params = NULL, *conditions = NULL, *json;
	autojson *constraints = json_array();
	struct value slots[SLOT_COUNT] = { 0 };
	bool has_default;
	size_t i;
	const struct field fields[] = {
		{ "TuningParameters", FIELD_ARRAY, &params, REQUIRED },
		{ "Conditions", FIELD_ARRAY, &conditions, OPTIONAL },
	};

	if (json_pick_fields(space, fields, ARRAY_SIZE(fields), t1->err) < 0 ||
	    translate_params(t1, params) < 0)
		return failure(t1->err);
	if (json_array_size(conditions) > TASK_MAX_CONDITIONS)
		return fail_input(t1->err, "Conditions: more than %d", TASK_MAX_CONDITIONS);
	has_default = bind_default(t1, params, slots);
	json_array_foreach(conditions, i, json) {
		const struct expr *condition;

		if (parse_condition(t1, json, &condition) < 0)
			return fail_at(t1->err, "Conditions[%zu]", i);
		t1_push(t1, constraints, json_string(condition->text));
		has_default = has_default &&
			      constraint_holds_within(condition, slots, &t1->work, t1->err) > 0;
	}
	if (has_default)
		put_default(t1, slots);
	t1_put(t1, t1->definition, "constraints", STEAL(constraints));
	return 0;
}
