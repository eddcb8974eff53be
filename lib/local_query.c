#include "lib/local_query.h"

#include <sys/stat.h>

#include "protocol/answer.h"
#include "protocol/trial.h"
#include "task/device.h"
#include "task/load/builtin.h"
#include "task/load/load.h"
#include "task/source/fixed_sizes.h"
#include "task/target/host.h"
#include "task/target/parse.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"

/* A stored task may be anyone's, so a client runs the command that it names only if that is one. */
#define INSTALLED_COMPILER                                                                   \
	"?(/usr/bin/|/usr/local/bin/)*([a-z0-9_-])@(cc|++|clang|fortran|flang|icx|icpx|ifx)" \
	"*([0-9.-])"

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
	*out = json_incref((*task)->definition);
	return 0;
}

int query_request_check(const struct query_request *request, struct error *err)
{
	enum cache_mode cache;
	enum match required;

	if (!request->words.task_name == !request->workload)
		return fail_input(err, "give either a task or a --workload");
	if (request->words.target_text && request->words.device)
		return fail_input(err, "give a device or a target, not both");
	if (request->workload && filter_check_task(&request->filter, NULL, err) < 0)
		return failure(err);
	if (request->cache && cache_mode_parse(request->cache, &cache, err) < 0)
		return failure(err);
	return request->require ? match_parse(request->require, &required, err) : 0;
}

const char *callers_compiler(const char *given)
{
	return given && given[strspn(given, " \t")] ? given : NULL;
}

static void add_version(struct text *text, const struct task_compilers *compilers,
			const struct language *language, const char *given)
{
	const char *command =
		task_compiler_for(compilers, language, given, env_value(language->variable));
	autotext version = { 0 };

	command = command ? command : language->compiler;
	text_add_cached_compiler_version(&version, command);
	if (version.length == 0)
		text_printf(&version, "%s, which does not run", command);
	text->failed |= version.failed;
	text_add_further_version(text, text_string(&version));
}

void query_request_add_compiler_version(struct text *text, const struct query_request *request,
					const struct task_compilers *compilers)
{
	bool is_from_task = compilers->command && !request->compiler;

	if (task_compilers_are_plain(compilers) &&
	    !task_compiler_for(compilers, C_LANGUAGE, request->compiler, env_value("CC")))
		return;
	if (is_from_task && !names_a_file(request->words.task_name) &&
	    !pattern_matches(INSTALLED_COMPILER, compilers->command))
		return;
	add_version(text, compilers, compilers->main, request->compiler);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (compilers->uses[i] && i != compilers->main->id)
			add_version(text, compilers, &languages[i], NULL);
}

static int put_command(json_t *object, const char *key, const char *compiler, struct error *err)
{
	autotext command = { 0 };

	if (!callers_compiler(compiler))
		return 0;
	return text_add_compiler_command(&command, compiler, err) < 0
		       ? failure(err)
		       : json_put(object, key, json_text(command.data), err);
}

int job_add_toolchain(json_t *request, const char *compiler, struct error *err)
{
	const char *usual = callers_compiler(compiler ? compiler : env_value("CC"));
	autojson *environment = NULL;
	autotext version = { 0 };

	/* So that the queries which follow find it in the cache. */
	if (usual)
		text_add_cached_compiler_version(&version, usual);
	if (put_command(request, "compiler", compiler, err) < 0 ||
	    build_environment_read(NULL, &environment, err) < 0)
		return failure(err);
	for (const struct language *language = languages; language < languages + LANGUAGE_COUNT;
	     language++)
		if (put_command(environment, language->variable, env_value(language->variable),
				err) < 0)
			return fail_at(err, "%s", language->variable);
	return json_object_size(environment) > 0
		       ? json_put(request, "environment", STEAL(environment), err)
		       : 0;
}

int query_request_backend(const struct query_request *request, const char **backend,
			  struct error *err)
{
	autotarget *target = NULL;

	*backend = request->words.device ? device_name_backend(request->words.device) : NULL;
	if (request->words.device && !*backend)
		return fail_input(err, "'%s' is no device; `autotune devices` lists them",
				  request->words.device);
	if (!request->words.target_text)
		return 0;
	if (target_parse(request->words.target_text, &target, err) < 0)
		return failure(err);
	*backend = target_backend(target);
	return 0;
}

int query_request_load_task(const struct query_request *request, struct task **task,
			    struct error *err)
{
	const char *backend;
	int status = query_request_backend(request, &backend, err);

	if (status == 0 && !*task)
		status = names_a_file(request->words.task_name)
				 ? task_load(request->words.task_name, task, err)
				 : builtin_load(request->words.task_name,
						backend ? backend : HOST_KIND->name, task, err);
	if (status == 0)
		status = task_check_backend(*task, backend, err);
	return status == ERR_NOT_FOUND ? 0 : status;
}

int query_request_range(const struct query_request *request, const struct task *task,
			struct shape *shape, struct range *range, char **storage, struct error *err)
{
	const struct workload_words *words = &request->words;

	shape_init(shape, task);
	range->axis_count = 0;
	if (words->shape_pairs && !(*storage = strdup(words->shape_pairs)))
		return fail_memory(err);
	if ((words->shape_pairs ? range_read_pairs(range, shape, *storage, err)
				: range_read_json(range, shape, words->shape_object, err)) < 0)
		return failure(err);
	return range_check_source(range, shape, err);
}

static int refuse_range(const struct range *range, struct error *err)
{
	return range->axis_count > 0 ? fail_input(err, "shape: here each size takes one value") : 0;
}

/* Without an engine we know the CPU's instruction set, and of other devices only their kind. */
int local_workload_read(const struct query_request *request, const struct task *task,
			struct local_workload *out, struct error *err)
{
	autotext target = { 0 };

	if (request->words.target_text)
		text_add(&target, request->words.target_text);
	else if (task->kind->is_host || task->is_external)
		text_add_host_isa(&target);
	else
		text_add(&target, task->backend);
	if (text_check(&target, err) < 0 ||
	    target_parse(text_string(&target), &out->target, err) < 0)
		return failure(err);
	return query_request_range(request, task, &out->shape, &out->range, &out->storage, err);
}

int local_workload_make(const struct query_request *request, const struct task *task,
			struct local_workload *out, struct error *err)
{
	if (local_workload_read(request, task, out, err) < 0 || refuse_range(&out->range, err) < 0)
		return failure(err);
	return workload_new(&out->shape, out->target, &out->workload, err);
}

void local_workload_free(struct local_workload *local)
{
	workload_free(local->workload);
	target_free(local->target);
	free(local->storage);
}
