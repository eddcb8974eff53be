#include "graph/exec/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/paths.h"
#include "graph/exec/eviction.h"
#include "task/workload/filter.h"

#define LIMIT_VARIABLE "AUTOTUNE_KERNEL_CACHE_SIZE"
#define USUAL_LIMIT ((int64_t)256 << 20)

static char *usual_dir(void)
{
	const char *own = env_value("AUTOTUNE_KERNEL_CACHE"), *caches = env_value("XDG_CACHE_HOME");

	if (own)
		return xstrdup(own);
	if (caches)
		return format_string("%s/autotuned/kernels", caches);
	return env_value("HOME") ? format_string("%s/.cache/autotuned/kernels", env_value("HOME"))
				 : NULL;
}

int kernel_cache_open(struct kernel_cache *cache, struct error *err)
{
	const char *limit = env_value(LIMIT_VARIABLE);
	autofree char *dir = usual_dir();

	cache->limit = USUAL_LIMIT;
	if (limit && byte_size_parse(LIMIT_VARIABLE, limit, &cache->limit, err) < 0)
		return failure(err);
	cache->is_temporary =
		!dir || directory_create(dir, err) < 0 || access(dir, R_OK | W_OK) < 0;
	if (cache->is_temporary) {
		log_warning("kernels will not be kept, since %s cannot be written; set "
			    "AUTOTUNE_KERNEL_CACHE",
			    dir ? dir : "the home directory");
		free(dir);
		dir = format_string("%s/autotune-run.XXXXXX", path_of_temporaries());
		if (!mkdtemp(dir))
			return fail_errno(err, "cannot create a directory for kernels");
	}
	cache->dir = realpath(dir, NULL);
	cache->fd = cache->dir ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	return cache->fd < 0 ? fail_errno(err, "cannot open %s", dir) : 0;
}

void kernel_cache_close(struct kernel_cache *cache)
{
	if (!cache->dir)
		return;
	close_descriptor(&cache->fd);
	if (cache->is_temporary)
		directory_remove(cache->dir);
	else
		eviction_run(cache->dir, cache->limit);
	free(STEAL(cache->dir));
}

int kernel_cache_include_pocl(struct kernel_cache *cache, struct error *err)
{
	autofree char *dir = format_string("%s/" POCL_DIR, cache->dir);

	if (env_value("POCL_CACHE_DIR"))
		return 0;
	if (setenv("POCL_CACHE_DIR", dir, 1) < 0)
		return fail_errno(err, "cannot set POCL_CACHE_DIR");
	/* Nothing tells which of its programs are this run's, so one pin holds them all. */
	eviction_pin(cache->fd, POCL_DIR);
	return 0;
}

/* A new string: where the content of the file @path belongs. NULL if it cannot be read. */
static char *path_by_content(const struct kernel_cache *cache, const char *path)
{
	autotext content = { 0 };
	struct digest digest;
	struct error ignored;

	if (file_read(path, SIZE_MAX, &content, &ignored) < 0)
		return NULL;
	digest = digest_of(text_string(&content), content.length);
	return format_string("%s/%s" KERNEL_SUFFIX, cache->dir, digest_hex(&digest).string);
}

static const char *name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

char *kernel_cache_find(const struct kernel_cache *cache, const struct digest *key)
{
	autofree char *link = format_string("%s/%s", cache->dir, digest_hex(key).string);
	autofree char *found = realpath(link, NULL);
	autofree char *proper = NULL;

	if (!found)
		return NULL;
	eviction_pin(cache->fd, name_of(found));
	proper = path_by_content(cache, found);
	if (!proper || !streq(proper, found))
		return NULL;
	utimensat(AT_FDCWD, found, NULL, 0);
	return STEAL(found);
}

char *kernel_cache_add(const struct kernel_cache *cache, const struct digest *key,
		       const char *built, struct error *err)
{
	autofree char *link = format_string("%s/%s", cache->dir, digest_hex(key).string);
	autofree char *path = path_by_content(cache, built);

	if (path)
		eviction_pin(cache->fd, name_of(path));
	if (path && rename(built, path) == 0 && symlink(name_of(path), built) == 0 &&
	    rename(built, link) == 0)
		return STEAL(path);
	(void)fail_errno(err, "cannot keep a kernel in %s", cache->dir);
	return NULL;
}

char *kernel_cache_begin_building(const struct kernel_cache *cache, struct error *err)
{
	autofree char *dir = format_string("%s/" BUILDING_PREFIX "XXXXXX", cache->dir);

	if (mkdtemp(dir))
		return STEAL(dir);
	(void)fail_errno(err, "cannot work in %s", cache->dir);
	return NULL;
}

/* Now as well as on closing, since a run may be killed. */
void kernel_cache_end_building(const struct kernel_cache *cache, const char *dir)
{
	directory_remove(dir);
	eviction_run(cache->dir, cache->limit);
}
