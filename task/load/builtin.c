#include "task/load/builtin.h"

#include <dirent.h>

#include "base/memory.h"
#include "base/paths.h"
#include "task/builtin_path.h"
#include "task/load/load.h"

int builtin_load(const char *name, const char *backend, struct task **out, struct error *err)
{
	autofree char *path = NULL;

	return builtin_path(name, backend, &path, err) < 0 ? failure(err)
							   : task_load(path, out, err);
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
			array_grow(tasks, &capacity, *count, sizeof(void *));
			if (builtin_load(entries[i]->d_name, backend_kinds[j].name,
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
