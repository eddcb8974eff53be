#include "cli/lock/locked.h"

#include "base/memory.h"
#include "base/paths.h"
#include "task/autotvm.h"
#include "task/load/load.h"
#include "task/target/parse.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

/* A stored task is kept whole, since without a daemon nothing else would know it. */
#define TASK_PREFIX "~task "

bool locked_is_answer(const char *key)
{
	return !after_prefix(key, TASK_PREFIX);
}

static int add_workload(struct text *key, const struct query_request *request,
			const struct task *task, struct error *err)
{
	CLEANUP(tvm_workload_free) struct tvm_workload workload = { 0 };
	autofree char *storage = NULL;
	struct shape shape;

	if (request->workload) {
		if (tvm_workload_parse(request->workload, &workload, err) < 0)
			return failure(err);
		text_add(key, workload.text.data);
		return 0;
	}
	if (query_request_shape(request, task, &shape, &storage, err) < 0)
		return failure(err);
	text_printf(key, "%s %s", task->name, task->backend);
	for (size_t i = 0, count = 0; i < task->dim_count; i++) {
		size_t dim = task->dims_by_name[i];

		if (task_hides_dim(task, dim, shape.values[dim]))
			continue;
		text_printf(key, "%c%s=", count++ > 0 ? ',' : ' ', task->dims[dim].name);
		text_add_value(key, shape.values[dim]);
	}
	return 0;
}

int locked_key(const struct query_request *request, const struct task *task, struct text *key,
	       struct error *err)
{
	autotarget *target = NULL;

	if (add_workload(key, request, task, err) < 0 ||
	    (request->words.target_text &&
	     target_parse(request->words.target_text, &target, err) < 0))
		return failure(err);
	if (request->cache)
		text_printf(key, " %s", request->cache);
	text_add_filter(key, &request->filter);
	if (target ||
	    (request->words.device && !(task && streq(request->words.device, task->backend))))
		text_printf(key, " on %s", target ? target->text : request->words.device);
	return 0;
}

static int load_kept_task(const struct lockfile *lock, const struct query_request *request,
			  struct reply *reply, struct error *err)
{
	const char *backend;

	if (query_request_backend(request, &backend, err) < 0)
		return failure(err);
	for (size_t i = 0; backend_to_try(backend, i) && !reply->task; i++) {
		autofree char *key = format_string(TASK_PREFIX "%s %s", request->words.task_name,
						   backend_to_try(backend, i));
		autojson *definition = NULL;

		if (lockfile_get(lock, key, &definition, err) < 0 ||
		    (definition && task_parse(definition, &reply->task, err) < 0))
			return failure(err);
	}
	return 0;
}

/* A lock file can be edited, and its values go into builds. */
static int check_values(const struct task *task, json_t *config, struct error *err)
{
	struct value value;

	for (size_t i = 0; i < task->param_count; i++)
		if (!value_from_json(json_object_get(config, task->params[i].name), &value) ||
		    (value.kind == VALUE_STRING && !task_takes_string(task, value.string)))
			return fail(err, ERR_NO_ANSWER, "it has no value for %s",
				    task->params[i].name);
	return json_object_size(config) == task->param_count
		       ? 0
		       : fail(err, ERR_NO_ANSWER, "the parameters have changed");
}

/* After an edit of the task, the config must still be legal, on the machine that it is from. */
static int check_still_legal(const struct query_request *request, const struct reply *reply,
			     const json_t *entry, struct error *err)
{
	const char *origin = reply->best.origin.target;
	json_t *config = reply->best.config;
	struct query_request there = *request;
	CLEANUP(local_workload_free) struct local_workload local = { 0 };
	struct config picks;

	if (streq(json_get_string(entry, "definition"),
		  digest_hex(&reply->task->definition_hash).string))
		return check_values(reply->task, config, err);
	there.words.target_text = *origin ? origin : request->words.target_text;
	if (local_workload_make(&there, reply->task, &local, err) < 0 ||
	    workload_read_config(local.workload, config, &picks, err) < 0)
		return failure(err);
	return filter_check(&request->filter, local.workload, &picks, err);
}

static int take_answer(const struct lockfile *lock, const struct query_request *request,
		       json_t *entry, struct reply *out, struct error *err)
{
	json_t *answer = json_object_get(entry, "answer");
	autojson *json = NULL;

	if (json_is_string(answer))
		text_add(&out->text, json_string_value(answer));
	else
		text_add_json(&out->text, answer, JSON_COMPACT);
	json = json_parse_leniently(text_string(&out->text), out->text.length);
	if (answer_from_json(json, &out->best, err) < 0)
		return fail_input(err, "%s: an entry has no answer", lock->path);
	return request->workload ? 0 : check_still_legal(request, out, entry, err);
}

int locked_give_up(const struct lockfile *lock, bool frozen, struct reply *reply, struct error *err)
{
	if (err->kind != ERR_NO_ANSWER)
		return failure(err);
	error_prefix(err, "%s", lock->path);
	reply_free(reply);
	*reply = (struct reply){ 0 };
	return frozen ? ERR_NO_ANSWER : 0;
}

static bool runs_on_cpu(const struct reply *reply)
{
	return reply->task->kind->is_host && *reply->best.origin.compiler;
}

static bool leaves_compiler_to_engine(const struct query_request *request,
				      const struct reply *reply)
{
	const struct task_compilers compilers = task_compilers_of(reply->task);

	return task_compilers_are_plain(&compilers) &&
	       !task_compiler_for(&compilers, C_LANGUAGE, request->compiler, env_value("CC"));
}

/* Of the compiler that an engine here would use unless its config file names another. */
static void add_usual_version(struct text *version)
{
	const char *compiler = env_value("AUTOTUNE_CC");

	text_add_cached_compiler_version(version, compiler ? compiler : "cc");
}

/* Adds to a new @entry what update_staleness() needs besides the answer. */
static void record_toolchain(json_t *entry, const struct query_request *request,
			     const struct reply *reply)
{
	autotext usual = { 0 };

	if (reply->dependencies.count > 0)
		json_object_set_new(
			entry, "dependencies",
			dependencies_to_json(&reply->dependencies, DEPENDENCIES_FOR_LOCK));
	if (!runs_on_cpu(reply) || !leaves_compiler_to_engine(request, reply) ||
	    request->words.target_text || reply->best.stale & STALE_COMPILER)
		return;
	/* If the engine was told to use another compiler, the usual one here stands for that. */
	add_usual_version(&usual);
	if (usual.length > 0 && !compiler_versions_match(usual.data, reply->best.origin.compiler))
		json_object_set_new(entry, "usual_compiler", json_text(usual.data));
}

static void set_bit(unsigned *stale, enum staleness bit, bool is_stale)
{
	*stale = is_stale ? *stale | bit : *stale & ~(unsigned)bit;
}

static void compare_compiler(const json_t *entry, const struct query_request *request,
			     const struct reply *reply, unsigned *stale)
{
	const struct task_compilers compilers = task_compilers_of(reply->task);
	bool is_usual = leaves_compiler_to_engine(request, reply);
	const char *usual = is_usual ? json_get_string(entry, "usual_compiler") : "";
	autotext version = { 0 };

	if (!is_usual)
		query_request_add_compiler_version(&version, request, &compilers);
	else if (!request->words.target_text)
		add_usual_version(&version);
	if (version.length > 0)
		set_bit(stale, STALE_COMPILER,
			!compiler_versions_match(version.data, reply->best.origin.compiler) &&
				!compiler_versions_match(version.data, usual));
}

static int compare_variables(const struct reply *reply, unsigned *stale, struct error *err)
{
	autotext driver = { 0 };

	if (text_add_runtime(&driver, "", reply->task, NULL, err) < 0)
		return failure(err);
	if (driver.length > 0 && *reply->best.origin.driver)
		set_bit(stale, STALE_DRIVER, !streq(driver.data, reply->best.origin.driver));
	return 0;
}

/* A file that this host lacks leaves the answer in doubt, but the build may have its own copy. */
static int compare_files(const json_t *json, unsigned *stale, struct text *changed,
			 struct error *err)
{
	autodependencies locked = { 0 };
	autodependencies current = { 0 };
	autojson *environment = NULL;
	const char *path;

	if (dependencies_from_json(json, &locked, err) < 0 ||
	    dependencies_from_json(json, &current, err) < 0 ||
	    build_environment_read(NULL, &environment, err) < 0 ||
	    dependencies_refresh(&current, environment, READ_CHANGED_FILES, err) < 0)
		return failure(err);
	if (dependencies_first_change(&locked, &current, true))
		*stale |= STALE_SOURCE;
	path = dependencies_first_change(&locked, &current, false);
	if (path)
		text_add(changed, path);
	return 0;
}

/*
 * Compares what the answer was built with against what this host would use now, with no engine. If
 * a header or a library is here but has changed, its path is added to @changed.
 */
static int update_staleness(const json_t *entry, const struct query_request *request,
			    struct reply *reply, struct text *changed, struct error *err)
{
	const json_t *dependencies = json_object_get(entry, "dependencies");
	unsigned *stale = &reply->best.stale;

	if (runs_on_cpu(reply))
		compare_compiler(entry, request, reply, stale);
	if (runs_on_cpu(reply) && !request->words.target_text &&
	    compare_variables(reply, stale, err) < 0)
		return failure(err);
	return dependencies ? compare_files(dependencies, stale, changed, err) : 0;
}

/* A changed source is a warning, or with @frozen an error. */
static int check_freshness(const struct lockfile *lock, const struct query_request *request,
			   const char *key, const json_t *entry, bool frozen, struct reply *out,
			   struct error *err)
{
	autotext changed = { 0 };

	if (out->task && update_staleness(entry, request, out, &changed, err) < 0)
		return failure(err);
	if (changed.length == 0 &&
	    (!out->task ||
	     streq(json_get_string(entry, "source"), digest_hex(&out->task->source_hash).string))) {
		reply_describe_caveats(request, out);
		if (out->warning.length > 0)
			text_printf(&out->warning, " (as locked in %s)", lock->path);
		return 0;
	}
	text_printf(&out->warning, "%s: the source of '%s' has changed since it was locked%s%s",
		    lock->path, key, changed.length > 0 ? ", in " : "", text_string(&changed));
	if (frozen)
		return fail(err, ERR_NO_ANSWER, "%s", text_string(&out->warning));
	out->best.stale |= STALE_SOURCE;
	return 0;
}

int locked_answer(const struct lockfile *lock, const struct query_request *request, bool frozen,
		  struct reply *out, struct error *err)
{
	enum match required = MATCH_DEFAULT;
	autojson *entry = NULL;
	autotext key = { 0 };

	if (query_request_check(request, err) < 0 ||
	    (request->require && match_parse(request->require, &required, err) < 0) ||
	    (!request->workload && (query_request_load_task(request, &out->task, err) < 0 ||
				    load_kept_task(lock, request, out, err) < 0)))
		return failure(err);
	if ((request->workload || out->task) && (locked_key(request, out->task, &key, err) < 0 ||
						 lockfile_get(lock, key.data, &entry, err) < 0))
		return failure(err);
	if (!entry) {
		error_set(err, ERR_NO_ANSWER,
			  "'%s' is not locked; run `autotune lock` with the same arguments",
			  key.data ? key.data : request->words.task_name);
		return locked_give_up(lock, frozen, out, err);
	}
	if (take_answer(lock, request, entry, out, err) < 0) {
		error_prefix(err, "the config for '%s' no longer fits the task", key.data);
		return locked_give_up(lock, frozen, out, err);
	}
	if (check_freshness(lock, request, key.data, entry, frozen, out, err) < 0)
		return failure(err);
	return answer_require(&out->best, required, err) < 0 ? failure(err) : 1;
}

/* From the lock file's directory, so that both can be checked out anywhere. */
static char *path_from_lock(const struct lockfile *lock, const char *path)
{
	autofree char *lock_dir = path_beside(lock->path, ".");
	autofree char *from = realpath(lock_dir, NULL);
	autofree char *to = realpath(path, NULL);
	autotext relative = { 0 };
	size_t common = 0;

	if (!from || !to)
		return NULL;
	for (size_t i = 0; i == 0 || (from[i - 1] && from[i - 1] == to[i - 1]); i++)
		if (to[i] == '/' && (from[i] == '/' || !from[i]))
			common = i;
	for (const char *at = from + common; *at; at++)
		text_add(&relative, *at == '/' && at[1] ? "../" : "");
	return format_string("%s%s", relative.length > 0 ? relative.data : "./", to + common + 1);
}

static int add_task_fields(struct lockfile *lock, const struct query_request *request,
			   const struct reply *reply, json_t *entry, struct error *err)
{
	const struct task *task = reply->task;
	autofree char *word = names_a_file(request->words.task_name)
				      ? path_from_lock(lock, request->words.task_name)
				      : xstrdup(request->words.task_name);
	autofree char *key = format_string(TASK_PREFIX "%s %s", task->name, task->backend);
	autofree char *storage = NULL;
	struct shape shape;

	if (!word)
		return fail_errno(err, "cannot find the way from %s to %s", lock->path,
				  request->words.task_name);
	if (query_request_shape(request, task, &shape, &storage, err) < 0 ||
	    (reply->task_is_stored && lockfile_put(lock, key, task->definition, err) < 0))
		return failure(err);
	json_object_update_new(entry, json_pack("{s:o, s:o, s:s, s:s}", "task", json_text(word),
						"shape", shape_to_json(&shape), "source",
						digest_hex(&task->source_hash).string, "definition",
						digest_hex(&task->definition_hash).string));
	record_toolchain(entry, request, reply);
	return 0;
}

int locked_update(struct lockfile *lock, struct connection *connection,
		  const struct query_request *request, struct reply *out, struct error *err)
{
	const struct query_request recorded = { .workload = request->workload,
						.words.target_text = request->words.target_text,
						.words.device = request->words.device,
						.cache = request->cache,
						.filter = request->filter };
	struct query_request strict = *request;
	autojson *fields = NULL;
	autojson *entry = NULL;
	autotext key = { 0 };

	strict.needs_engine = true;
	if (ask(connection, &strict, out, err) < 0 ||
	    (!request->workload && ask_for_task(connection, request, out, err) < 0) ||
	    locked_key(request, out->task, &key, err) < 0 ||
	    query_request_to_json(&recorded, &fields, err) < 0)
		return failure(err);
	/* An AutoTVM answer is kept as text, since its integers may be too long for jansson. */
	entry = json_pack("{s:o}", "answer",
			  request->workload ? json_text(out->text.data)
					    : answer_to_json(&out->best));
	json_object_update(entry, fields);
	if (!request->workload && add_task_fields(lock, request, out, entry, err) < 0)
		return failure(err);
	return lockfile_put(lock, key.data, entry, err);
}

int locked_request(const struct lockfile *lock, json_t *entry, struct query_request *out,
		   char **storage, struct error *err)
{
	json_t *shape = json_object_get(entry, "shape");

	*out = (struct query_request){
		.words.task_name = json_string_value(json_object_get(entry, "task")),
		.words.shape_pairs = json_string_value(shape),
		.words.shape_object = json_is_string(shape) ? NULL : shape,
		.workload = json_string_value(json_object_get(entry, "workload")),
		.words.target_text = json_string_value(json_object_get(entry, "target")),
		.words.device = json_string_value(json_object_get(entry, "device")),
		.cache = json_string_value(json_object_get(entry, "cache")),
	};
	if (out->words.task_name && strchr(out->words.task_name, '/'))
		out->words.task_name = *storage = path_beside(lock->path, out->words.task_name);
	return filter_from_json(entry, &out->filter, err) < 0 ? failure(err)
							      : query_request_check(out, err);
}
