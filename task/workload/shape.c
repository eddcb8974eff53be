#include "task/workload/shape.h"

void shape_init(struct shape *shape, const struct task *task)
{
	shape->task = task;
	shape->given = shape->by_alias = 0;
	for (size_t i = 0; i < task->dim_count; i++)
		shape->values[i] = task->dims[i].preset;
}

/* Gives *@value the kind of the dimension's preset. Returns NULL, or else what it should be. */
static const char *conform(const struct task_dim *dim, struct value *value)
{
	int64_t integer = 0;
	bool whole = value_to_integer(*value, &integer);

	switch (dim->preset.kind) {
	case VALUE_STRING:
		return value->kind == VALUE_STRING && is_plain_word(value->string) ? NULL
										   : "a plain word";
	case VALUE_REAL:
		if (!value_is_number(*value))
			return "a number";
		*value = value_real(value_number(*value));
		return NULL;
	case VALUE_BOOL:
		if (!whole || integer < 0 || integer > 1)
			return "true or false, or 1 or 0";
		*value = value_bool(integer);
		return NULL;
	default:
		if (!whole || (dim->is_size && integer < 1))
			return dim->is_size ? "a whole number above zero" : "a whole number";
		*value = value_integer(integer);
		return NULL;
	}
}

/* A dimension's own name outranks an alias, whichever comes first. */
static int set_dim(struct shape *shape, int at, const char *name, struct value value,
		   struct error *err)
{
	const struct task_dim *dim = &shape->task->dims[at];
	uint32_t bit = 1U << at, by_alias = streq(name, dim->name) ? 0 : bit;
	autotext text = { 0 };
	const char *wanted;

	if (shape->given & bit && (shape->by_alias & bit) == by_alias)
		return fail_input(err, "shape: %s is given twice", name);
	if (value.kind == VALUE_STRING && dim->preset.kind != VALUE_STRING)
		value = value_from_word(value.string);
	wanted = conform(dim, &value);
	if (wanted) {
		text_add_value(&text, value);
		return fail_input(err, "shape: %s must be %s, not '%s'", name, wanted,
				  text_string(&text));
	}
	if (shape->given & by_alias)
		return 0;
	shape->values[at] = value;
	shape->given |= bit;
	shape->by_alias = (shape->by_alias & ~bit) | by_alias;
	return 0;
}

static int fail_unknown(const struct task *task, const char *name, struct error *err)
{
	autotext known = { 0 };
	const char *alias;
	json_t *dims;

	for (size_t i = 0; i < task->dim_count; i++)
		if (!task_hides_dim(task, i, task->dims[i].preset))
			text_add_item(&known, task->dims[i].name);
	json_object_foreach(task->aliases, alias, dims)
		text_add_item(&known, alias);
	return fail_input(err, "shape: %s has no dimension '%s'; it has %s", task->name, name,
			  known.length > 0 ? known.data : "none");
}

static int set(struct shape *shape, const char *name, struct value value, struct error *err)
{
	const struct task *task = shape->task;
	int at = task_find_dim(task, name);
	json_t *dims, *dim;
	size_t i;

	if (at >= 0)
		return set_dim(shape, at, name, value, err);
	dims = json_object_get(task->aliases, name);
	json_array_foreach(dims, i, dim)
		if (set_dim(shape, task_find_dim(task, json_string_value(dim)), name, value, err) <
		    0)
			return failure(err);
	return dims ? 0 : fail_unknown(task, name, err);
}

int shape_read_pairs(struct shape *shape, char *pairs, struct error *err)
{
	char *pair;

	while ((pair = strsep(&pairs, ", "))) {
		const char *name = strsep(&pair, "=");

		if (!pair && *name)
			return fail_input(err, "shape: '%s' is not NAME=VALUE", name);
		if (pair && set(shape, name, value_string(pair), err) < 0)
			return failure(err);
	}
	return 0;
}

int shape_read_json(struct shape *shape, json_t *object, struct error *err)
{
	struct value value;
	const char *name;
	json_t *json;

	json_object_foreach(object, name, json) {
		if (!value_from_json(json, &value))
			return fail_input(err, "shape: %s must be a number, a boolean or a string",
					  name);
		if (set(shape, name, value, err) < 0)
			return failure(err);
	}
	return 0;
}

json_t *shape_to_json(const struct shape *shape)
{
	json_t *object = json_object();

	for (size_t i = 0; i < shape->task->dim_count; i++)
		if (!task_hides_dim(shape->task, i, shape->values[i]))
			json_object_set_new(object, shape->task->dims[i].name,
					    value_to_json(shape->values[i]));
	return object;
}

void shape_bind(const struct shape *shape, const struct target *target,
		struct value slots[SLOT_COUNT])
{
	for (size_t i = 0; i < FACT_COUNT; i++)
		slots[SLOT_FACTS + i] = value_integer(target->facts[i]);
	memcpy(slots + SLOT_DIMS, shape->values, shape->task->dim_count * sizeof(*slots));
	for (size_t i = 0; i < shape->task->shorthand_count; i++)
		slots[SLOT_SHORTHANDS + i].kind = VALUE_UNKNOWN;
}

int shape_check(const struct shape *shape, const struct target *target, struct error *err)
{
	const struct exprs *requires = &shape->task->requires;
	struct value slots[SLOT_COUNT];
	size_t work = EXPR_MAX_WORK;

	shape_bind(shape, target, slots);
	for (size_t i = 0; i < requires->count; i++) {
		bool holds;

		if (expr_truth_within(requires->items[i], slots, &work, &holds, err) < 0)
			return fail_at(err, "requires[%zu]", i);
		if (!holds)
			return fail_input(err, "shape: %s requires that %s", shape->task->name,
					  requires->items[i]->text);
	}
	return 0;
}
