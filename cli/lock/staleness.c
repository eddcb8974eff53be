#include "cli/lock/staleness.h"

#include "task/device.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/dependencies.h"

static const char *origin_field(const struct reply *reply, const char *name)
{
	return json_get_string(json_object_get(reply->answer, "origin"), name);
}

static bool runs_on_cpu(const struct reply *reply)
{
	return streq(reply->task->backend, CPU_DEVICE) && *origin_field(reply, "compiler");
}

/* Of the compiler that an engine here would use unless its config file names another. */
static void add_usual_version(struct text *version)
{
	const char *compiler = env_value("AUTOTUNE_CC");

	text_add_cached_compiler_version(version, compiler ? compiler : "cc");
}

int lock_staleness_record(json_t *entry, const struct question *question, const struct reply *reply,
			  struct error *err)
{
	autotext usual = { 0 };

	dependencies_forget_stamps(reply->dependencies);
	if (reply->dependencies &&
	    json_put(entry, "dependencies", json_incref(reply->dependencies), err) < 0)
		return failure(err);
	if (!runs_on_cpu(reply) || question->compiler || question->target ||
	    answer_json_staleness(reply->answer) & STALE_COMPILER)
		return 0;
	/* The engine may have been told to use another, and the two then go together. */
	add_usual_version(&usual);
	if (usual.length == 0 ||
	    compiler_versions_match(usual.data, origin_field(reply, "compiler")))
		return 0;
	return json_put(entry, "usual_compiler", json_text(usual.data), err);
}

static void set_bit(unsigned *stale, enum staleness bit, bool is_stale)
{
	*stale = is_stale ? *stale | bit : *stale & ~(unsigned)bit;
}

static void compare_compiler(const json_t *entry, const struct question *question,
			     const struct reply *reply, unsigned *stale)
{
	const char *usual = question->compiler ? "" : json_get_string(entry, "usual_compiler");
	autotext version = { 0 };

	if (question->compiler)
		question_add_compiler_version(&version, question);
	else if (!question->target)
		add_usual_version(&version);
	if (version.length > 0)
		set_bit(stale, STALE_COMPILER,
			!compiler_versions_match(version.data, origin_field(reply, "compiler")) &&
				!compiler_versions_match(version.data, usual));
}

static int compare_variables(const struct reply *reply, unsigned *stale, struct error *err)
{
	autotext driver = { 0 };

	if (text_add_runtime(&driver, "", reply->task, NULL, err) < 0)
		return failure(err);
	if (driver.length > 0 && *origin_field(reply, "driver"))
		set_bit(stale, STALE_DRIVER, !streq(driver.data, origin_field(reply, "driver")));
	return 0;
}

/* A file that this host lacks leaves the answer in doubt, but the build may have its own copy. */
static int compare_files(const json_t *locked, unsigned *stale, struct text *changed,
			 struct error *err)
{
	autojson *current = json_deep_copy(locked);
	autojson *environment = NULL;
	const char *path;

	if (!current)
		return fail_memory(err);
	if (build_environment_read(NULL, &environment, err) < 0 ||
	    dependencies_refresh(current, environment, READ_CHANGED_FILES, err) < 0)
		return failure(err);
	if (dependencies_first_change(locked, current, true))
		*stale |= STALE_SOURCE;
	path = dependencies_first_change(locked, current, false);
	if (path)
		text_add(changed, path);
	return text_check(changed, err);
}

int lock_staleness_update(const json_t *entry, const struct question *question, struct reply *reply,
			  struct text *changed, struct error *err)
{
	const json_t *dependencies = json_object_get(entry, "dependencies");
	unsigned stale = answer_json_staleness(reply->answer);

	if (runs_on_cpu(reply))
		compare_compiler(entry, question, reply, &stale);
	if ((runs_on_cpu(reply) && !question->target &&
	     compare_variables(reply, &stale, err) < 0) ||
	    (dependencies && compare_files(dependencies, &stale, changed, err) < 0))
		return failure(err);
	return answer_json_set_staleness(reply->answer, stale, err);
}
