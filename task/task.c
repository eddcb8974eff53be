#include "task/task.h"

static const char *const goal_names[] = { "time", "minimise", "maximise" };

int task_find_dim(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->dim_count; i++)
		if (streq(task->dims[i].name, name))
			return (int)i;
	return -1;
}

int task_find_param(const struct task *task, const char *name)
{
	for (size_t i = 0; i < task->param_count; i++)
		if (streq(task->params[i].name, name))
			return (int)i;
	return -1;
}

const char *goal_name(enum goal goal)
{
	return goal_names[goal];
}

int goal_from_name(const char *name, enum goal *out, struct error *err)
{
	int found = name_index(goal_names, ARRAY_SIZE(goal_names), name);

	if (found < 0)
		return fail_input(err, "goal: '%s' is none of time, minimise and maximise", name);
	*out = (enum goal)found;
	return 0;
}

int task_check_backend(const struct task *task, const char *backend, struct error *err)
{
	if (!backend || task->is_external || streq(backend, task->backend))
		return 0;
	return fail_input(err,
			  "the task %s is for the %s back end, but the device or target is %s%s",
			  task->name, task->backend, backend_is_external(backend) ? "" : "for ",
			  backend_is_external(backend) ? "of a kind that has none" : backend);
}

int task_check_runnable(const struct task *task, struct error *err)
{
	return task->cannot_run ? fail_input(err, "it cannot run: %s", task->cannot_run) : 0;
}

int task_check_source(const struct task *task, struct error *err)
{
	if (task->is_external)
		return fail_input(err, "%s is an external task, and has no source here",
				  task->name);
	if (task->cannot_run && streq(task->cannot_run, REDACTED_NOTICE))
		return fail(err, ERR_FORBIDDEN, "%s is another user's task: " REDACTED_NOTICE,
			    task->name);
	if (task->source.is_missing)
		return fail_input(err, "%s lacks its source, '%s'", task->name, task->source.name);
	return 0;
}

bool task_knows_outputs(const struct task *task)
{
	size_t outputs = 0, known = 0;

	for (size_t i = 0; i < task->arg_count; i++) {
		outputs += task_arg_is_output(&task->args[i]);
		known += fixed_data_is_given(&task->args[i].expected);
	}
	return task->reference_entry || task->verify_entry || (known > 0 && known == outputs);
}

const struct task_source *task_source_at(const struct task *task, size_t index)
{
	const struct task_source *const others[] = { &task->reference, &task->init, &task->verify };

	if (index <= task->source_count)
		return index == 0 ? &task->source : &task->sources[index - 1];
	index -= 1 + task->source_count;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i]->text && others[i]->text != task->source.text && index-- == 0)
			return others[i];
	return NULL;
}

bool task_takes_name(const struct task *task, const char *name)
{
	return task->kind->is_host && task->source.language->has_cxx_names
		       ? is_cxx_name(name)
		       : backend_takes_name(task->kind, name);
}

bool is_carried_header_name(const char *name)
{
	for (int climbs = 0; climbs < MAX_HEADER_CLIMBS && after_prefix(name, "../"); climbs++)
		name += strlen("../");
	return *name && !pattern_matches("@(/*|?(*/)..?(/*))", name);
}

bool task_has_option(const struct task *task, const char *pattern)
{
	json_t *option;
	size_t i;

	json_array_foreach(task->options, i, option)
		if (pattern_matches(pattern, json_string_value(option)))
			return true;
	return false;
}

bool task_builds_per_shape(const struct task *task)
{
	bool does = task_has_option(task, "*SHAPE*");
	const struct task_source *source;

	for (size_t i = 0; (source = task_source_at(task, i)); i++)
		does |= strstr(source->text, "SHAPE") || source->headers;
	for (size_t i = 0; i < task->arg_count; i++)
		does |= uses_shape(task->args[i].when) || uses_shape(task->args[i].prepare.when);
	for (size_t i = 0; i < task->launch_count; i++)
		does |= uses_shape(task->launches[i].when);
	return does;
}

int task_to_query(const struct task *task, json_t **out, struct error *err)
{
	autojson *definition = json_copy_object(task->definition);

	if (json_object_del(definition, "data") == 0 &&
	    json_object_update_new(definition, json_pack("{s:s, s:s}", "cannot_run",
							 "its data was left out", "source_hash",
							 digest_hex(&task->source_hash).string)) <
		    0)
		return fail_memory(err);
	return json_give(out, STEAL(definition), err);
}

void task_free(struct task *task)
{
	if (!task)
		return;
	arena_free(&task->arena);
	json_decref(task->definition);
	free(task);
}
