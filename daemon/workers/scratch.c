#include "daemon/workers/scratch.h"

#include <dirent.h>

#include "base/digest.h"
#include "base/directory.h"
#include "store/records/jobs.h"

/* Several stores may share a configured directory, so each has its own in it. */
static char *scratch_root(const struct engine *engine)
{
	const char *store = store_dir(engine->store);
	struct digest digest = digest_of(store, strlen(store));

	if (!engine->settings->scratch)
		return format_string("%s/scratch", store);
	return format_string("%s/autotuned-%s", engine->settings->scratch,
			     digest_hex(&digest).string);
}

static bool is_abandoned(const struct engine *engine, const char *name)
{
	const char *thread = after_prefix(name, SCRATCH_OF_THREAD);
	int64_t id;

	if (!parse_integer(thread ? thread : name, &id))
		return false;
	return thread ? getpgid((pid_t)id) < 0 && errno == ESRCH
		      : !jobs_is_claimed(engine->store, (uint64_t)id);
}

/* Removes the directories that killed engines left behind. */
static void scratch_sweep(const struct engine *engine)
{
	autofree char *root = scratch_root(engine);
	DIR *dir = opendir(root);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		autofree char *path = format_string("%s/%s", root, entry->d_name);

		if (is_abandoned(engine, entry->d_name))
			directory_remove(path);
	}
	if (dir)
		closedir(dir);
}

int scratch_make(const struct engine *engine, const char *name, char **out, struct error *err)
{
	autofree char *root = scratch_root(engine);
	autofree char *path = format_string("%s/%s", root, name);

	scratch_sweep(engine);
	directory_remove(path);
	if (directory_create(path, err) < 0)
		return failure(err);
	*out = realpath(path, NULL);
	return *out ? 0 : fail_errno(err, "cannot use %s", path);
}
