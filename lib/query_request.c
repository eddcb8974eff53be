#include "lib/query_request.h"

#include <sys/stat.h>

#include "base/isa.h"
#include "protocol/answer.h"
#include "protocol/trial.h"
#include "task/device.h"
#include "task/load/builtin.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"

/* A program or a directory that happens to be called "gemm" does not hide the task. */
bool names_a_file(const char *word)
{
	const char *extension = strrchr(word, '.');
	struct stat status;

	if (!is_plain_word(word) || (extension && streq(extension, ".json")))
		return true;
	return stat(word, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & S_IXUSR);
}

int task_word_to_json(const char *word, struct task **task, json_t **out, struct error *err)
{
	if (!names_a_file(word))
		return json_give(out, json_string(word), err);
	if (task_load(word, task, err) < 0)
		return failure(err);
	/* The engine would look for a device first, and its absence would hide a missing file. */
	if (task_check_runnable(*task, err) < 0)
		return fail_at(err, "%s", word);
	*out = json_incref((*task)->bundle);
	return 0;
}

static int task_word_to_query(const char *word, struct task **task, json_t **out, struct error *err)
{
	if (!names_a_file(word))
		return json_give(out, json_string(word), err);
	return task_load(word, task, err) < 0 ? failure(err) : task_to_query(*task, out, err);
}

int question_check(const struct question *question, struct error *err)
{
	enum cache_mode cache;
	enum match required;

	if (!question->task == !question->workload)
		return fail_input(err, "give either a task or a --workload");
	if (question->target && question->device)
		return fail_input(err, "give a device or a target, not both");
	if (question->workload && filter_check_task(&question->filter, NULL, err) < 0)
		return failure(err);
	if (question->cache && cache_mode_parse(question->cache, &cache, err) < 0)
		return failure(err);
	return question->require ? match_parse(question->require, &required, err) : 0;
}

const char *callers_compiler(const char *given)
{
	const char *compiler = given ? given : env_value("CC");

	return compiler && compiler[strspn(compiler, " \t")] ? compiler : NULL;
}

void question_add_compiler_version(struct text *text, const struct question *question)
{
	size_t start = text->length;

	text_add_cached_compiler_version(text, question->compiler);
	if (text->length == start)
		text_printf(text, "%s, which does not run", question->compiler);
}

static int put_environment(json_t *request, struct error *err)
{
	autojson *environment = NULL;

	if (build_environment_read(NULL, &environment, err) < 0)
		return failure(err);
	return json_object_size(environment) > 0
		       ? json_put(request, "environment", STEAL(environment), err)
		       : 0;
}

int job_add_toolchain(json_t *request, const char *compiler, struct error *err)
{
	autotext command = { 0 };
	autotext version = { 0 };

	if (!compiler)
		return put_environment(request, err);
	/* So that the queries which follow find it in the cache. */
	text_add_cached_compiler_version(&version, compiler);
	if (text_add_compiler_command(&command, compiler, err) < 0 ||
	    json_put(request, "compiler", json_text(command.data), err) < 0)
		return failure(err);
	return put_environment(request, err);
}

/* Only CPU tasks are built by the caller's compiler, and a task's name does not say which it is. */
static int put_compiler_version(json_t *query, const struct question *question,
				const struct task *task, struct error *err)
{
	autotext version = { 0 };

	if (!question->compiler || !question->task || (task && !streq(task->backend, CPU_DEVICE)))
		return 0;
	question_add_compiler_version(&version, question);
	return version.failed ? fail_memory(err)
			      : json_put(query, "compiler_version", json_text(version.data), err);
}

int question_to_json(const struct question *question, struct task **task, json_t **out,
		     struct error *err)
{
	autojson *word = NULL;

	if (question_check(question, err) < 0 ||
	    (question->task && task_word_to_query(question->task, task, &word, err) < 0))
		return failure(err);
	if (json_give(out,
		      json_pack("{s:O?, s:O?, s:o, s:o, s:o, s:o, s:o}", "task", word, "shape",
				question->shape, "workload", json_text_or_null(question->workload),
				"target", json_text_or_null(question->target), "device",
				json_text_or_null(question->device), "cache",
				json_text_or_null(question->cache), "require",
				json_text_or_null(question->require)),
		      err) < 0 ||
	    put_compiler_version(*out, question, *task, err) < 0 || put_environment(*out, err) < 0)
		return failure(err);
	return filter_to_json(&question->filter, *out, err);
}

int question_backend(const struct question *question, const char **backend, struct error *err)
{
	autotarget *target = NULL;

	*backend = question->device ? device_name_backend(question->device) : NULL;
	if (question->device && !*backend)
		return fail_input(err, "'%s' is no device; `autotune devices` lists them",
				  question->device);
	if (!question->target)
		return 0;
	if (target_parse(question->target, &target, err) < 0)
		return failure(err);
	*backend = target_backend(target);
	return 0;
}

int question_load_task(const struct question *question, struct task **task, struct error *err)
{
	const char *backend;
	int status = question_backend(question, &backend, err);

	if (status == 0 && !*task)
		status = names_a_file(question->task)
				 ? task_load(question->task, task, err)
				 : builtin_load(question->task, backend ? backend : CPU_DEVICE,
						task, err);
	if (status == 0)
		status = task_check_backend(*task, backend, err);
	return status == ERR_NOT_FOUND ? 0 : status;
}

int shape_from_question(const struct question *question, const struct task *task,
			struct shape *shape, char **storage, struct error *err)
{
	shape_init(shape, task);
	if (!json_is_string(question->shape))
		return shape_read_json(shape, question->shape, err);
	*storage = strdup(json_string_value(question->shape));
	return *storage ? shape_read_pairs(shape, *storage, err) : fail_memory(err);
}

/* Without an engine we know the CPU's instruction set, and of other devices only their kind. */
int local_workload_make(const struct question *question, const struct task *task,
			struct local_workload *out, struct error *err)
{
	autotext target = { 0 };
	struct shape shape;

	if (question->target)
		text_add(&target, question->target);
	else if (streq(task->backend, CPU_DEVICE) || task->is_external)
		text_add_host_isa(&target);
	else
		text_add(&target, task->backend);
	if (text_check(&target, err) < 0 ||
	    target_parse(text_string(&target), &out->target, err) < 0 ||
	    shape_from_question(question, task, &shape, &out->storage, err) < 0)
		return failure(err);
	return workload_new(&shape, out->target, &out->workload, err);
}

void local_workload_free(struct local_workload *local)
{
	workload_free(local->workload);
	target_free(local->target);
	free(local->storage);
}
