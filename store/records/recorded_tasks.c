#include "store/records/recorded_tasks.h"

#include "store/db/table.h"
#include "store/records/tasks.h"
#include "task/load/load.h"
#include "task/workload/workload.h"

/* It also tells these tasks from those of users. */
#define DESCRIPTION "Made from imported records"
#define RANKED_BY DESCRIPTION ", ranked by "

json_t *recorded_task_new(const char *name, json_t *shape, json_t *sizes)
{
	return json_pack("{s:o, s:s, s:s, s:O*, s:O*, s:{}}", "name", json_text(name), "backend",
			 EXTERNAL_BACKEND, "description", DESCRIPTION, "shape",
			 json_object_size(shape) > 0 ? shape : NULL, "sizes",
			 json_array_size(sizes) > 0 ? sizes : NULL, "params");
}

void recorded_task_set_objective(json_t *definition, const char *objective, enum goal goal)
{
	autofree char *description = objective ? format_string(RANKED_BY "%s", objective) : NULL;

	if (description)
		json_object_set_new(definition, "description", json_text(description));
	if (goal != GOAL_TIME)
		json_object_set_new(definition, "goal", json_string(goal_name(goal)));
}

void recorded_task_add_config(json_t *definition, json_t *config)
{
	json_t *params = json_object_get(definition, "params"), *value;
	const char *name;

	json_object_foreach(config, name, value) {
		if (!json_object_get(params, name))
			json_object_set_new(params, name, json_array());
		json_array_append(json_object_get(params, name), value);
	}
}

/* Numbers come before strings. Of 1, true and 1.0, which are one value, the plainest is first. */
static int ascending(const void *first, const void *second)
{
	const struct value *a = first, *b = second;
	int order = value_order(*a, *b);

	return order != 0 ? order : (int)a->kind - (int)b->kind;
}

static int tidy_list(json_t *params, const char *name, struct error *err)
{
	json_t *list = json_object_get(params, name);
	autofree struct value *values = xcalloc(json_array_size(list), sizeof(*values));
	autojson *sorted = json_array();
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(list); i++)
		count += value_from_json(json_array_get(list, i), &values[count]);
	qsort(values, count, sizeof(*values), ascending);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || !value_equal(values[i - 1], values[i]))
			json_array_append_new(sorted, value_to_json(values[i]));
	if (json_array_size(sorted) > PARAM_MAX_VALUES)
		return fail_input(err, "the parameter %s has more than %d values", name,
				  PARAM_MAX_VALUES);
	json_object_set(params, name, sorted);
	return 0;
}

int recorded_task_tidy(json_t *definition, struct error *err)
{
	json_t *params = json_object_get(definition, "params");

	for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at))
		if (tidy_list(params, json_object_iter_key(at), err) < 0)
			return failure(err);
	return 0;
}

/* Leaves *@out NULL if there is none. */
static int external_task_get(struct txn *txn, const char *name, struct task **out)
{
	autojson *definition = NULL;
	struct stored_task stored;
	int found = tasks_get(txn, name, EXTERNAL_BACKEND, &stored);

	if (found <= 0)
		return found;
	if (record_parse_json(txn, stored.definition, strlen(stored.definition), &definition) < 0)
		return failure(txn->err);
	return task_parse(definition, out, txn->err);
}

bool task_is_recorded(const struct task *task)
{
	const char *name;
	json_t *values;

	json_object_foreach(json_object_get(task->definition, "params"), name, values)
		if (!json_is_array(values))
			return false;
	return after_prefix(task->description, DESCRIPTION) && !task->has_default &&
	       task->constraints.count == 0;
}

bool have_same_keys(json_t *a, json_t *b)
{
	const char *key;
	json_t *value;

	json_object_foreach(a, key, value)
		if (!json_object_get(b, key))
			return false;
	return json_object_size(a) == json_object_size(b);
}

static int widen(json_t *definition, json_t *params, struct error *err)
{
	json_t *own = json_object_get(definition, "params"), *values;
	const char *name;

	json_object_foreach(params, name, values)
		json_array_extend(json_object_get(own, name), values);
	return recorded_task_tidy(definition, err);
}

int recorded_task_store(struct txn *txn, json_t *definition, uint32_t owner)
{
	json_t *params = json_object_get(definition, "params");
	autotask *stored = NULL;
	autotask *task = NULL;
	autojson *wider = NULL;

	if (external_task_get(txn, json_get_string(definition, "name"), &stored) < 0)
		return failure(txn->err);
	if (stored && !(task_is_recorded(stored) &&
			have_same_keys(params, json_object_get(stored->definition, "params"))))
		return 0;
	wider = stored ? json_deep_copy(stored->definition) : NULL;
	if (stored && widen(wider, params, txn->err) < 0)
		return failure(txn->err);
	if (task_parse(stored ? wider : definition, &task, txn->err) < 0)
		return failure(txn->err);
	return stored ? tasks_amend(txn, task) : tasks_put(txn, task, owner, true);
}

int recorded_task_find(struct txn *txn, json_t *definition, const struct target *target,
		       struct task **out)
{
	const char *name = json_get_string(definition, "name");
	const struct backend_kind *kind = backend_kind_of_target(target->kind);
	struct stored_task other;
	int found = kind->is_external ? 0 : tasks_get(txn, name, kind->name, &other);

	if (found < 0)
		return found;
	if (found)
		json_object_set_new(definition, "name", json_sprintf("%s" RECORDED_SUFFIX, name));
	return external_task_get(txn, json_get_string(definition, "name"), out);
}

static const char *goal_of(const json_t *definition)
{
	const char *goal = json_get_string(definition, "goal");

	return *goal ? goal : goal_name(GOAL_TIME);
}

/* Only a recording names its objective. */
bool have_same_objective(const json_t *definition, const json_t *other)
{
	const char *a = json_get_string(definition, "description"),
		   *b = json_get_string(other, "description");

	if (!streq(goal_of(definition), goal_of(other)))
		return false;
	if (streq(goal_of(definition), goal_name(GOAL_TIME)))
		return streq(a, b) || (!after_prefix(a, RANKED_BY) && !after_prefix(b, RANKED_BY));
	return streq(a, b) || !after_prefix(a, RANKED_BY) || !after_prefix(b, RANKED_BY);
}

bool have_same_names(const json_t *definition, const json_t *other)
{
	return have_same_objective(definition, other) &&
	       have_same_keys(json_object_get(definition, "params"),
			      json_object_get(other, "params")) &&
	       have_same_keys(json_object_get(definition, "shape"),
			      json_object_get(other, "shape"));
}

static int refuse_name(struct txn *txn, const struct task *task, const char *holder)
{
	return fail_input(txn->err,
			  "name: the store has %s called '%s', and one would hide the other; "
			  "choose another name",
			  holder, task->name);
}

int task_check_name_is_free(struct txn *txn, const struct task *task)
{
	autotask *external = NULL;
	struct stored_task kernel;
	int found = external_task_get(txn, task->name, &external);

	if (found < 0)
		return found;
	if (external && !task_is_recorded(external) && !task->is_external)
		return refuse_name(txn, task, "an external task");
	for (size_t i = 0; i < BACKEND_COUNT && task->is_external; i++)
		if ((found = tasks_get(txn, task->name, backend_kinds[i].name, &kernel)) != 0)
			return found < 0 ? found : refuse_name(txn, task, "a kernel's task");
	return external && task_is_recorded(external) && task->is_external &&
	       !have_same_names(task->definition, external->definition);
}
