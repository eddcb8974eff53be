#include "daemon/workers/config.h"

#include <dirent.h>

#include "base/cores.h"
#include "base/file.h"
#include "daemon/workers/confinement.h"
#include "store/records/jobs.h"
#include "task/toolchain/build_environment.h"

static json_t *toolchain_to_json(const struct worker_config *shop, bool is_callers)
{
	const char *compiler =
		is_callers && shop->compiler ? shop->compiler : shop->settings->compiler;
	json_t *environment;
	struct error ignored;

	if (build_environment_read(is_callers ? shop->environment : NULL, &environment, &ignored) <
	    0)
		return NULL;
	return json_pack("{s:o, s:o}", "compiler", json_text(compiler), "environment", environment);
}

/* The "trusted" toolchain shapes the worker's confinement, and the other applies within it. */
json_t *worker_config_opening(const struct worker_config *shop, const char *role)
{
	autotext reserved = { 0 };
	autojson *opening = NULL;

	text_add_cores(&reserved, &shop->settings->reserved_cores);
	opening = json_pack("{s:s, s:s, s:O, s:o, s:O, s:s, s:I, s:s, s:o, s:o}", "do", "open",
			    "role", role, "task", shop->workload->task->bundle, "shape",
			    shape_to_json(&shop->workload->shape), "device", shop->device->json,
			    "cache", cache_mode_name(shop->cache), "seed", (json_int_t)shop->seed,
			    "reserved_cores", text_string(&reserved), "confinement",
			    confinement_to_json(shop->settings, shop->store, shop->scratch),
			    "trusted", toolchain_to_json(shop, shop->trusts_caller));
	if (reserved.failed || json_object_update_new(opening, toolchain_to_json(shop, true)) < 0)
		return NULL;
	return STEAL(opening);
}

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
	DIR *dir = root ? opendir(root) : NULL;
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		autofree char *path = format_string("%s/%s", root, entry->d_name);

		if (path && is_abandoned(engine, entry->d_name))
			directory_remove(path);
	}
	if (dir)
		closedir(dir);
}

int scratch_make(const struct engine *engine, const char *name, char **out, struct error *err)
{
	autofree char *root = scratch_root(engine);
	autofree char *path = root ? format_string("%s/%s", root, name) : NULL;

	if (!path)
		return fail_memory(err);
	scratch_sweep(engine);
	directory_remove(path);
	if (directory_create(path, err) < 0)
		return failure(err);
	*out = realpath(path, NULL);
	return *out ? 0 : fail_errno(err, "cannot use %s", path);
}
