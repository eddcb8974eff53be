#include "task/toolchain/build_environment.h"

#include <fnmatch.h>

#include "task/toolchain/options.h"

#define MAX_VARIABLES 100
#define MAX_VALUE_BYTES 65536

static const char *const search_paths[] = { "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
					    "LIBRARY_PATH", "LD_LIBRARY_PATH" };

static bool is_search_path(const char *name)
{
	return name_index(search_paths, ARRAY_SIZE(search_paths), name) >= 0;
}

/* Every query tries all of its environment, so the first letter saves most calls of fnmatch(). */
static bool steers_kernels_of(const struct backend_kind *kind, const char *name)
{
	for (const char *const *pattern = kind->variables; *pattern; pattern++)
		if ((**pattern == '*' || **pattern == *name) && fnmatch(*pattern, name, 0) == 0)
			return is_identifier(name);
	return false;
}

static bool reaches_kernels(const char *name)
{
	for (size_t i = 0; i < BACKEND_COUNT; i++)
		if (steers_kernels_of(&backend_kinds[i], name))
			return true;
	return is_search_path(name);
}

static bool names_a_compiler(const char *name)
{
	for (size_t i = 0; i < LANGUAGE_COUNT; i++)
		if (streq(languages[i].variable, name))
			return true;
	return false;
}

/* Kernels are built in a scratch directory, where a relative path would lead nowhere. */
static json_t *absolute_search_path(const char *list)
{
	autofree char *here = getcwd(NULL, 0);
	autofree char *copy = strdup(list);
	autotext paths = { 0 };

	for (char *rest = copy, *dir; (dir = strsep(&rest, ":"));) {
		if (!*dir || (*dir != '/' && !here))
			continue;
		text_add(&paths, paths.length > 0 ? ":" : "");
		if (*dir != '/')
			text_printf(&paths, "%s/", here);
		text_add(&paths, dir);
	}
	return copy && !paths.failed ? json_text(text_string(&paths)) : NULL;
}

static int read_variable(const char *assignment, json_t *environment, struct error *err)
{
	const char *equals = strchr(assignment, '=');
	char name[64];

	if (!equals || !equals[1] || (size_t)(equals - assignment) >= sizeof(name))
		return 0;
	*(char *)mempcpy(name, assignment, (size_t)(equals - assignment)) = '\0';
	if (!reaches_kernels(name) || has_control_character(equals))
		return 0;
	return json_put(environment, name,
			is_search_path(name) ? absolute_search_path(equals + 1)
					     : json_text(equals + 1),
			err);
}

int build_environment_read(json_t *overrides, json_t **out, struct error *err)
{
	autojson *environment = json_object();

	for (char **assignment = environ; assignment && *assignment; assignment++)
		if (read_variable(*assignment, environment, err) < 0)
			return failure(err);
	if (overrides && json_object_update(environment, overrides) < 0)
		return fail_memory(err);
	return json_give(out, STEAL(environment), err);
}

int build_environment_check(json_t *environment, struct error *err)
{
	const char *name;
	json_t *value;

	if (json_object_size(environment) > MAX_VARIABLES)
		return fail_input(err, "\"environment\" has over %d variables", MAX_VARIABLES);
	json_object_foreach(environment, name, value) {
		if (!reaches_kernels(name) && !names_a_compiler(name) &&
		    !streq(name, TASK_PATHS_VARIABLE))
			return fail_input(err, "environment: %s does not reach kernels", name);
		if (!json_is_string(value) || json_string_length(value) > MAX_VALUE_BYTES ||
		    has_control_character(json_string_value(value)))
			return fail_input(err, "environment: %s must be one line of up to %d bytes",
					  name, MAX_VALUE_BYTES);
	}
	return 0;
}

int build_environment_apply(json_t *environment, struct error *err)
{
	const char *name;
	json_t *value;

	json_object_foreach(environment, name, value)
		if (setenv(name, json_string_value(value), 1) < 0)
			return fail_errno(err, "cannot set %s", name);
	return 0;
}

bool task_links_libraries(const struct task *task)
{
	return json_array_size(task->libraries) > 0 ||
	       task_may_have_option(task, "@(-l!(m)|-Wl,*-l*|*.a|*.o|*.so|*.so.*)");
}

/* A plain kernel reads no variable, so its records hold under any. */
static bool may_read_variables(const struct task *task)
{
	for (size_t i = 0; i <= task->source_count; i++)
		if (strstr(task_source_at(task, i)->text, "getenv"))
			return true;
	return task_links_libraries(task) ||
	       task_may_have_option(task, "@(*openmp!(-simd)|-ftree-parallelize-loops*)");
}

int text_add_runtime(struct text *text, const char *driver, const struct task *task,
		     json_t *overrides, struct error *err)
{
	autojson *environment = NULL;
	autojson *relevant = json_object();
	const char *name;
	json_t *value;

	text_add(text, driver);
	if (task->kind->is_host && !may_read_variables(task))
		return 0;
	if (build_environment_read(overrides, &environment, err) < 0)
		return failure(err);
	json_object_foreach(environment, name, value)
		if (steers_kernels_of(task->kind, name))
			json_object_set(relevant, name, value);
	/* An empty driver is an unknown one, which is never stale. */
	if (task->kind->is_host || json_object_size(relevant) > 0) {
		text_add(text, *driver ? ", environment " : "environment ");
		text_add_json(text, relevant, JSON_COMPACT | JSON_SORT_KEYS);
	}
	return 0;
}
