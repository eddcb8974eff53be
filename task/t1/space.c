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

	if (t1_read_fields(json, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return failure(t1->err);
	if (json_object_get(params, name))
		return fail_input(t1->err, "the name is already taken");
	if (evaluate_values(t1, given, values) < 0)
		return fail_at(t1->err, "Values");
	for (size_t i = 0; i < values->count; i++)
		if (json_push(list, value_to_json(values->items[i]), t1->err) < 0)
			return failure(t1->err);
	t1->names[at] = (struct expr_name){ name, SLOT_PARAMS + at, (uint64_t)1 << at, NULL };
	t1->name_count = ++t1->param_count;
	return json_put(params, name, STEAL(list), t1->err);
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
	return json_put(t1->bundle, "params", STEAL(params), t1->err);
}

static bool find_value(struct value list, struct value wanted, struct value *out)
{
	for (size_t i = 0; i < list.count; i++) {
		*out = list.items[i];
		if (value_equal(*out, wanted))
			return true;
	}
	return false;
}

/* Real files wrap a Default in a list, and give one that a sole value contradicts. */
static bool pick_default(struct value values, const json_t *given, struct value *out)
{
	struct value wanted;

	if (json_array_size(given) == 1)
		given = json_array_get(given, 0);
	if (values.count == 1) {
		*out = values.items[0];
		return true;
	}
	if (!value_from_json(given, &wanted))
		return false;
	return find_value(values, wanted, out) ||
	       (wanted.kind == VALUE_STRING &&
		find_value(values, value_from_word(wanted.string), out));
}

static bool bind_default(const struct t1 *t1, json_t *params, struct value *slots)
{
	for (size_t i = 0; i < t1->param_count; i++)
		if (!pick_default(t1->values[i],
				  json_object_get(json_array_get(params, i), "Default"),
				  &slots[SLOT_PARAMS + i]))
			return false;
	return true;
}

static int put_default(struct t1 *t1, const struct value *slots)
{
	autojson *config = json_object();

	for (size_t i = 0; i < t1->param_count; i++)
		if (json_put(config, t1->names[i].name, value_to_json(slots[SLOT_PARAMS + i]),
			     t1->err) < 0)
			return failure(t1->err);
	return json_put(t1->bundle, "default", STEAL(config), t1->err);
}

/* "Parameters" is not read: real files leave names out of it. */
static int parse_condition(struct t1 *t1, json_t *json, const struct expr **out)
{
	json_t *expression = NULL;
	const struct field field = { "Expression", FIELD_ANY, &expression, REQUIRED };

	if (t1_read_fields(json, &field, 1, t1->err) < 0)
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

	if (t1_read_fields(space, fields, ARRAY_SIZE(fields), t1->err) < 0 ||
	    translate_params(t1, params) < 0)
		return failure(t1->err);
	if (json_array_size(conditions) > TASK_MAX_CONDITIONS)
		return fail_input(t1->err, "Conditions: more than %d", TASK_MAX_CONDITIONS);
	has_default = bind_default(t1, params, slots);
	json_array_foreach(conditions, i, json) {
		const struct expr *condition;

		if (parse_condition(t1, json, &condition) < 0 ||
		    json_push(constraints, json_string(condition->text), t1->err) < 0)
			return fail_at(t1->err, "Conditions[%zu]", i);
		has_default = has_default &&
			      constraint_holds_within(condition, slots, &t1->work, t1->err) > 0;
	}
	if (has_default && put_default(t1, slots) < 0)
		return failure(t1->err);
	return json_put(t1->bundle, "constraints", STEAL(constraints), t1->err);
}
