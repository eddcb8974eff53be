#include "task/load/builtin.h"

#include <dirent.h>

#include "base/paths.h"

static int load_from(const char *dir, const char *name, const char *backend, struct task **out,
		     struct error *err)
{
	autofree char *path = format_string("%s/%s/%s.json", dir, name, backend);

	if (!path)
		return fail_memory(err);
	if (!is_identifier(name) || access(path, F_OK) < 0)
		return fail(err, ERR_NOT_FOUND, "no built-in task is called '%s'", name);
	return task_load(path, out, err);
}

int builtin_load(const char *name, const char *backend, struct task **out, struct error *err)
{
	autofree char *dir = NULL;

	if (path_of_own(OWN_TASKS, &dir, err) < 0)
		return failure(err);
	return load_from(dir, name, backend, out, err);
}

int builtin_load_all(struct task ***tasks, size_t *count, struct error *err)
{
	autofree char *dir = NULL;
	struct dirent **entries;
	size_t capacity = 0;
	int entry_count, status = 0;

	if (path_of_own(OWN_TASKS, &dir, err) < 0)
		return failure(err);
	entry_count = scandir(dir, &entries, NULL, alphasort);
	if (entry_count < 0)
		return fail_errno(err, "cannot read %s", dir);
	for (int i = 0; i < entry_count; i++) {
		for (size_t j = 0; j < BACKEND_COUNT && status == 0; j++) {
			if (!array_reserve(tasks, &capacity, *count, sizeof(void *)))
				status = fail_memory(err);
			else if (load_from(dir, entries[i]->d_name, backend_kinds[j].name,
					   &(*tasks)[*count], err) == 0)
				(*count)++;
			else if (err->kind != ERR_NOT_FOUND)
				status = failure(err);
		}
		free(entries[i]);
	}
	free(entries);
	return status;
}

bool is_built_in_name(const char *name)
{
	struct error ignored;

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		autotask *task = NULL;

		if (builtin_load(name, backend_kinds[i].name, &task, &ignored) == 0)
			return true;
	}
	return false;
}
