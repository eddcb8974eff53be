#include "task/workload/workload.h"

#include "task/workload/launch.h"

bool task_takes_string(const struct task *task, const char *string)
{
	return fits_macro(string) || (task->is_external && !has_control_character(string));
}

bool fits_macro(const char *string)
{
	for (const char *at = string; *at; at++)
		if ((unsigned char)*at < ' ' || *at == '\\')
			return false;
	return !strstr(string, "/*") && !strstr(string, "?\?/");
}

static int by_value_then_position(const void *first, const void *second)
{
	const struct value *a = *(const struct value *const *)first;
	const struct value *b = *(const struct value *const *)second;
	int order = value_order(*a, *b);

	return order != 0 ? order : (a > b) - (a < b);
}

/* Repeats are common in lists computed from a shape, and would be tried twice. */
static int keep_distinct(struct arena *arena, struct value *list, struct error *err)
{
	struct value *items = arena_alloc(arena, list->count, sizeof(*items));
	struct value **sorted = arena_alloc(arena, list->count, sizeof(void *));
	size_t kept = 0;

	if (!items || !sorted)
		return fail_memory(err);
	memcpy(items, list->items, list->count * sizeof(*items));
	for (size_t i = 0; i < list->count; i++)
		sorted[i] = &items[i];
	qsort(sorted, list->count, sizeof(void *), by_value_then_position);
	for (size_t i = list->count - 1; i > 0; i--)
		if (value_equal(*sorted[i - 1], *sorted[i]))
			sorted[i]->kind = VALUE_UNKNOWN;
	for (size_t i = 0; i < list->count; i++)
		if (items[i].kind != VALUE_UNKNOWN)
			items[kept++] = items[i];
	*list = value_list(items, kept);
	return 0;
}

static int check_values(struct workload *workload, struct value *list, struct error *err)
{
	bool ascends = true;

	for (size_t i = 0; i < list->count; i++) {
		struct value item = list->items[i];

		if (item.kind == VALUE_LIST)
			return fail_input(err, "a value cannot be a list");
		if (item.kind == VALUE_STRING && !task_takes_string(workload->task, item.string))
			return fail_input(
				err, "a value cannot hold a line break, a backslash or a comment");
		ascends = ascends && (i == 0 || value_order(list->items[i - 1], item) < 0);
	}
	return ascends ? 0 : keep_distinct(&workload->arena, list, err);
}

static int evaluate_values(struct workload *workload, size_t param, const struct value *slots,
			   size_t *work, struct error *err)
{
	const struct expr *expr = workload->task->params[param].values;
	struct value *list = &workload->values[param];

	if (expr_eval_within(expr, slots, work, &workload->arena, list, err) < 0)
		return failure(err);
	if (list->kind != VALUE_LIST)
		return fail_input(err, "'%s' gives %s, not a list of values", expr->text,
				  value_kind_name(*list));
	if (list->count == 0)
		return fail_input(err, "it has no values");
	if (list->count > PARAM_MAX_VALUES)
		return fail_input(err, "it has more than %d values", PARAM_MAX_VALUES);
	return check_values(workload, list, err);
}

/* One that fails is left to fail where it is used, which may be nowhere for this shape. */
static void evaluate_shorthands(struct workload *workload, struct value *slots, size_t *work)
{
	struct error ignored;

	for (size_t i = 0; i < workload->task->shorthand_count; i++) {
		const struct expr *expr = workload->task->shorthands[i];
		struct value *value = &workload->shorthands[i];

		if (params_needed(expr) > 0 ||
		    expr_eval_within(expr, slots, work, &workload->arena, value, &ignored) < 0)
			value->kind = VALUE_UNKNOWN;
		slots[SLOT_SHORTHANDS + i] = *value;
	}
}

int workload_new(const struct shape *shape, const struct target *target, struct workload **out,
		 struct error *err)
{
	autoworkload *workload = calloc(1, sizeof(*workload));
	struct value slots[SLOT_COUNT];
	size_t work = EXPR_MAX_WORK;

	if (!workload)
		return fail_memory(err);
	workload->task = shape->task;
	workload->target = target;
	workload->shape = *shape;
	if (shape_check(shape, target, err) < 0)
		return failure(err);
	workload->values =
		arena_alloc(&workload->arena, shape->task->param_count, sizeof(*workload->values));
	if (!workload->values)
		return fail_memory(err);
	shape_bind(shape, target, slots);
	evaluate_shorthands(workload, slots, &work);
	for (size_t i = 0; i < shape->task->param_count; i++)
		if (evaluate_values(workload, i, slots, &work, err) < 0)
			return fail_at(err, "params: %s", shape->task->params[i].name);
	*out = STEAL(workload);
	return 0;
}

void workload_free(struct workload *workload)
{
	if (workload)
		arena_free(&workload->arena);
	free(workload);
}

void workload_bind(const struct workload *workload, const struct config *config,
		   struct value slots[SLOT_COUNT])
{
	shape_bind(&workload->shape, workload->target, slots);
	memcpy(slots + SLOT_SHORTHANDS, workload->shorthands,
	       workload->task->shorthand_count * sizeof(*slots));
	for (size_t i = 0; config && i < workload->task->param_count; i++)
		slots[SLOT_PARAMS + i] = workload->values[i].items[config->picks[i]];
}

int constraint_holds_within(const struct expr *constraint, const struct value *slots, size_t *work,
			    struct error *err)
{
	bool holds = false;
	int status = expr_truth_within(constraint, slots, work, &holds, err);

	if (status < 0 && status != ERR_ZERO_DIVISION)
		return fail_at(err, "constraints");
	return holds;
}

int constraint_holds(const struct expr *constraint, const struct value *slots, struct error *err)
{
	return constraint_holds_within(constraint, slots, &(size_t){ EXPR_MAX_WORK }, err);
}

int workload_check(const struct workload *workload, const struct config *config, struct error *err)
{
	const struct exprs *constraints = &workload->task->constraints;
	struct value slots[SLOT_COUNT];
	size_t work = EXPR_MAX_WORK;

	workload_bind(workload, config, slots);
	for (size_t i = 0; i < constraints->count; i++) {
		int holds = constraint_holds_within(constraints->items[i], slots, &work, err);

		if (holds < 0)
			return holds;
		if (!holds)
			return fail(err, ERR_NO_ANSWER, "it breaks the constraint '%s'",
				    constraints->items[i]->text);
	}
	return launch_check_limits(workload->task, workload->target, slots, err);
}

static int not_a_value(const struct workload *workload, size_t param, struct value value,
		       struct error *err)
{
	autotext text = { 0 };

	text_add_value(&text, value);
	text_add(&text, " is not among its values, ");
	text_add_value(&text, workload->values[param]);
	return fail(err, ERR_NO_ANSWER, "%s=%.300s", workload->task->params[param].name,
		    text_string(&text));
}

static int pick_default(const struct workload *workload, size_t at, const struct value *slots,
			struct error *err)
{
	const struct task_param *param = &workload->task->params[at];
	struct value value = param->default_literal;
	int pick = value_find(workload->values[at], value);
	autoarena arena = { 0 };

	if (pick < 0 && param->default_expr) {
		if (expr_eval(param->default_expr, slots, &arena, &value, err) < 0)
			return fail_at(err, "default: %s", param->name);
		pick = value_find(workload->values[at], value);
	}
	if (pick >= 0)
		return pick;
	if (param->default_problem && workload->values[at].items[0].kind != VALUE_STRING)
		return fail_input(err, "default: %s", param->default_problem);
	return not_a_value(workload, at, value, err);
}

/* A default that the task's own shape rules out is a fault in the task. At others it is none. */
static int reject_default(const struct workload *workload, struct error *err)
{
	const struct task *task = workload->task;

	if (err->kind != ERR_NO_ANSWER)
		return failure(err);
	for (size_t i = 0; i < task->dim_count; i++)
		if (!value_equal(workload->shape.values[i], task->dims[i].preset))
			return fail_at(err, "the default config does not suit this shape");
	if (!task->kind->is_host && !task->is_external)
		return fail_at(err, "the default config does not suit this device");
	err->kind = ERR_INPUT;
	return fail_at(err, "default");
}

int workload_default(const struct workload *workload, struct config *out, struct error *err)
{
	struct value slots[SLOT_COUNT];

	if (!workload->task->has_default)
		return fail(err, ERR_NO_ANSWER,
			    "the task has no default config; tune it, or give it a \"default\"");
	*out = (struct config){ 0 };
	workload_bind(workload, NULL, slots);
	for (size_t i = 0; i < workload->task->param_count; i++) {
		int pick = pick_default(workload, i, slots, err);

		if (pick < 0)
			return reject_default(workload, err);
		out->picks[i] = (uint16_t)pick;
	}
	return workload_check(workload, out, err) < 0 ? reject_default(workload, err) : 0;
}

int workload_read_config(const struct workload *workload, json_t *object, struct config *out,
			 struct error *err)
{
	const struct task *task = workload->task;
	struct value value;
	const char *name;
	json_t *json;

	*out = (struct config){ 0 };
	json_object_foreach(object, name, json)
		if (task_find_param(task, name) < 0)
			return fail(err, ERR_NO_ANSWER, "%s has no parameter %s", task->name, name);
	for (size_t i = 0; i < task->param_count; i++) {
		int pick;

		if (!value_from_json(json_object_get(object, task->params[i].name), &value))
			return fail(err, ERR_NO_ANSWER, "it has no value for %s",
				    task->params[i].name);
		pick = value_find(workload->values[i], value);
		if (pick < 0)
			return not_a_value(workload, i, value, err);
		out->picks[i] = (uint16_t)pick;
	}
	return workload_check(workload, out, err);
}

json_t *config_to_json(const struct workload *workload, const struct config *config)
{
	autojson *object = json_object();

	for (size_t i = 0; i < workload->task->param_count; i++)
		if (json_object_set_new(
			    object, workload->task->params[i].name,
			    value_to_json(workload->values[i].items[config->picks[i]])) < 0)
			return NULL;
	return STEAL(object);
}

int workload_list_values(const struct workload *workload, json_t *params, struct error *err)
{
	for (size_t i = 0; i < workload->task->param_count; i++) {
		json_t *values = json_array();

		if (json_put(params, workload->task->params[i].name, values, err) < 0)
			return failure(err);
		for (size_t j = 0; j < workload->values[i].count; j++)
			if (json_push(values, value_to_json(workload->values[i].items[j]), err) < 0)
				return failure(err);
	}
	return 0;
}
