#include "task/builtin_path.h"

#include "base/paths.h"
#include "task/backend_kind.h"

int builtin_path(const char *name, const char *backend, char **out, struct error *err)
{
	autofree char *dir = NULL;
	autofree char *path = NULL;

	if (path_of_own(OWN_TASKS, &dir, err) < 0)
		return failure(err);
	path = format_string("%s/%s/%s.json", dir, name, backend);
	if (!path)
		return fail_memory(err);
	if (!is_identifier(name) || access(path, F_OK) < 0)
		return fail(err, ERR_NOT_FOUND, "no built-in task is called '%s'", name);
	*out = STEAL(path);
	return 0;
}

bool is_built_in_name(const char *name)
{
	struct error ignored;

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		autofree char *path = NULL;

		if (builtin_path(name, backend_kinds[i].name, &path, &ignored) == 0)
			return true;
	}
	return false;
}
