#include "lib/lock/staleness.h"

#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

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

void locked_record_toolchain(json_t *entry, const struct query_request *request,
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

int locked_update_staleness(const json_t *entry, const struct query_request *request,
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
