/* The part of the harness that makes tasks. */
#include "task/load/load.h"
#include "task/target/parse.h"
#include "tests/support/harness.h"

json_t *definition_of(const char *fields)
{
	json_t *definition =
		parse("{'name': 't', 'source': 't.c', 'entry': 'kernel', 'params': {}, "
		      "'args': [], 'files': {'t.c': ''}}");

	json_object_update(definition, parse(format("{%s}", fields)));
	return definition;
}

static void release_task(void *task)
{
	task_free(task);
}

struct task *task_of(const char *fields)
{
	struct task *task;

	assert_ok(task_parse(definition_of(fields), &task, &test_error));
	return keep_until_end(task, release_task);
}

static void release_target(void *target)
{
	target_free(target);
}

static void release_workload(void *workload)
{
	workload_free(workload);
}

struct workload *workload_of(const struct task *task, const char *pairs, const char *target_text)
{
	struct workload *workload;
	struct target *target;
	struct shape shape;

	assert_ok(target_parse(target_text, &target, &test_error));
	keep_until_end(target, release_target);
	shape_init(&shape, task);
	assert_ok(shape_read_pairs(&shape, format("%s", pairs), &test_error));
	assert_ok(workload_new(&shape, target, &workload, &test_error));
	return keep_until_end(workload, release_workload);
}

void write_task(const char *name, const char *fields, const char *source)
{
	json_t *task =
		definition_of(format("'name': '%s', 'source': '%s.c', %s", name, name, fields));

	json_object_del(task, "files");
	write_file(format("%s.json", name), dump(task));
	write_file(format("%s.c", name), source);
}

const char *statuses_of(const json_t *job)
{
	const char *list = "";
	json_t *trial;
	size_t i;

	json_array_foreach(at(job, "trials"), i, trial)
		list = format("%s%s%s", list, i > 0 ? " " : "", string_at(trial, "status"));
	return list;
}
