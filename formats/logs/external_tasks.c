#include "formats/logs/external_tasks.h"

#include "store/records/recorded_tasks.h"
#include "store/records/tasks.h"
#include "task/builtin_path.h"
#include "task/load/load.h"

/* Each dimension doubles the ways to choose the sizes. */
#define MAX_DIMS_TO_SEARCH 12

/* Makes sizes of the dimensions in @choice. True if that gives @family. */
static bool try_sizes(struct task *task, unsigned choice, const struct digest *family)
{
	struct shape shape;
	struct shape_key key;

	for (size_t i = 0; i < task->dim_count; i++) {
		task->dims[i].is_size = choice & 1U << i;
		if (task->dims[i].is_size && task->dims[i].preset.kind != VALUE_INTEGER)
			return false;
	}
	shape_init(&shape, task);
	key = shape_key_of(&shape);
	return digest_equal(&key.family, family);
}

/* A record does not name its sizes, but only one choice of them hashes to its family. */
static int find_sizes(json_t *definition, const struct shape_key *key, json_t *sizes,
		      struct error *err)
{
	autotask *task = NULL;
	bool found = false;

	if (task_parse(definition, &task, err) < 0)
		return failure(err);
	for (unsigned choice = 0; !found && choice < 1U << MIN(task->dim_count, MAX_DIMS_TO_SEARCH);
	     choice++)
		if ((size_t)__builtin_popcount(choice) == key->size_count)
			found = try_sizes(task, choice, &key->family);
	if (!found)
		return fail_input(err, "its family is not that of its shape");
	for (size_t i = 0; i < task->dim_count; i++)
		if (task->dims[i].is_size)
			json_array_append_new(sizes, json_text(task->dims[i].name));
	return 0;
}

/* The goal counts towards the source's hash, even if it is the default one spelled out. */
static int find_goal(json_t *definition, const struct record *record, struct error *err)
{
	for (enum goal goal = GOAL_TIME; goal <= GOAL_MAXIMISE; goal++) {
		autotask *task = NULL;

		json_object_set_new(definition, "goal", json_string(goal_name(goal)));
		if (task_parse(definition, &task, err) < 0)
			return failure(err);
		if (digest_equal(&task->source_hash, &record->setup.source))
			return 0;
	}
	json_object_del(definition, "goal");
	return 0;
}

/* A command's task has a hash that cannot be matched, but any figure except 1 implies the goal. */
static void note_figure(json_t *definition, const struct record *record)
{
	const struct outcome outcome = { .has_figure = true, .figure = record->timing.figure };
	bool is_minimised = outcome_absolute_score(&outcome, GOAL_MINIMISE) == record->rank.score;

	if (!record->timing.has_figure || (is_minimised && json_object_get(definition, "goal")))
		return;
	json_object_set_new(definition, "goal",
			    json_string(goal_name(is_minimised ? GOAL_MINIMISE : GOAL_MAXIMISE)));
}

/* ERR_INPUT if no task can be made. */
static int make_task(const struct record *record, json_t *config, json_t **out, struct error *err)
{
	const struct series_info *series = &record->series;
	autojson *sizes = json_array();
	autojson *shape = NULL;
	autojson *unsized = NULL;
	autojson *definition = NULL;

	if (is_built_in_name(series->task))
		return fail_input(err, "its name is reserved");
	if (json_parse(series->shape, strlen(series->shape), &shape, err) < 0)
		return failure(err);
	unsized = recorded_task_new(series->task, shape, NULL);
	if (find_sizes(unsized, &series->shape_key, sizes, err) < 0)
		return failure(err);
	definition = recorded_task_new(series->task, shape, sizes);
	recorded_task_add_config(definition, config);
	if (find_goal(definition, record, err) < 0)
		return failure(err);
	*out = STEAL(definition);
	return 0;
}

/* One value that no workload takes would make the whole task useless. */
static bool has_plain_values(json_t *config)
{
	struct value value;
	const char *name;
	json_t *json;

	json_object_foreach(config, name, json)
		if (!value_from_json(json, &value) ||
		    (value.kind == VALUE_STRING && !fits_macro(value.string)))
			return false;
	return true;
}

/* Records of which no task can be made are noted with null. They still serve a task file. */
static int gather(json_t *tasks, const struct record *record, struct error *err)
{
	autofree char *key = format_string("%s %s", digest_hex(&record->setup.source).string,
					   record->series.task);
	autojson *config = NULL;
	json_t *definition = json_object_get(tasks, key);

	if (json_parse(record->rank.config, strlen(record->rank.config), &config, err) < 0)
		return failure(err);
	if (!has_plain_values(config))
		return 0;
	if (!definition) {
		if (make_task(record, config, &definition, err) < 0 && err->kind != ERR_INPUT)
			return failure(err);
		json_object_set_new(tasks, key, definition ? definition : json_null());
	}
	if (!json_is_object(definition) ||
	    !have_same_keys(config, json_object_get(definition, "params")))
		return 0;
	note_figure(definition, record);
	recorded_task_add_config(definition, config);
	return 0;
}

int external_tasks_gather(json_t *tasks, const struct record *records, size_t count,
			  struct error *err)
{
	const char *key;
	json_t *definition;

	for (size_t i = 0; i < count; i++)
		if (backend_is_external(records[i].series.backend) &&
		    gather(tasks, &records[i], err) < 0)
			return failure(err);
	json_object_foreach(tasks, key, definition)
		if (recorded_task_tidy(definition, err) < 0)
			return failure(err);
	return 0;
}

int external_tasks_store(struct txn *txn, json_t *tasks)
{
	const char *key;
	json_t *definition;

	json_object_foreach(tasks, key, definition)
		if (json_is_object(definition) &&
		    recorded_task_store(txn, definition, NO_OWNER) < 0)
			return failure(txn->err);
	return 0;
}
