/*
 * A pin is a read lock on one byte of the directory, chosen by the entry's name, so it ends with
 * its process. flock() on the directory keeps pinning and eviction apart.
 */
#include "graph/exec/cache.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/paths.h"
#include "task/workload/filter.h"

#define LIMIT_VARIABLE "AUTOTUNE_KERNEL_CACHE_SIZE"
#define USUAL_LIMIT ((int64_t)256 << 20)
#define KERNEL_SUFFIX ".bin"
#define BUILDING_PREFIX "autotune-building."
#define POCL_DIR "pocl"
#define ABANDONED_SECONDS 86400
/* PoCL has a directory for each program, as pocl/AB/CDEF, and leaves a file behind in each run. */
#define POCL_PROGRAM_LEVEL 3
#define POCL_DIGITS "ABCDEFGHIJKLMNOP"
#define POCL_TEMPORARY_PREFIX "tempfile"
/* Sizes are rounded up to this, and so is an empty file's. */
#define BLOCK_BYTES 4096

struct entry {
	char *path;
	const char *pin; /* the name that it is pinned by */
	int64_t bytes;
	double used_at;
};

struct entries {
	struct entry *items;
	size_t count, capacity;
};

static void entries_free(struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		free(entries->items[i].path);
	free(entries->items);
}

static struct flock byte_of(const char *name, short type)
{
	uint64_t hash = quick_hash(QUICK_HASH_START, name, strlen(name));

	return (struct flock){ .l_type = type, .l_start = (off_t)(hash >> 2), .l_len = 1 };
}

/* Until @fd is closed. Afterwards the entry is either gone already, or stays. */
static void pin(int fd, const char *name)
{
	struct flock byte = byte_of(name, F_RDLCK);
	/* One of its own, since threads that share a descriptor share its flock() too. */
	autoclose int own_fd = openat(fd, ".", O_RDONLY | O_CLOEXEC);

	flock(own_fd, LOCK_SH);
	fcntl(fd, F_OFD_SETLK, &byte);
	flock(own_fd, LOCK_UN);
}

static bool is_pinned(int fd, const char *name)
{
	struct flock byte = byte_of(name, F_WRLCK);

	return fcntl(fd, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

static bool is_digest_with(const char *name, const char *suffix)
{
	size_t digits = strspn(name, "0123456789abcdef");

	return digits == 2 * sizeof(struct digest) && streq(name + digits, suffix);
}

static void add_file(struct entry *entry, const struct stat *status)
{
	entry->bytes += roundup(MAX(status->st_size, 1), BLOCK_BYTES);
	if (S_ISREG(status->st_mode))
		entry->used_at =
			MAX(entry->used_at, (double)status->st_mtim.tv_sec +
						    1e-9 * (double)status->st_mtim.tv_nsec);
}

static void add_entry(struct entries *entries, const FTSENT *file)
{
	struct entry entry = { .path = xstrdup(file->fts_path) };

	array_grow(&entries->items, &entries->capacity, entries->count, sizeof(entry));
	entry.pin = file->fts_level == 1 ? strrchr(entry.path, '/') + 1 : POCL_DIR;
	add_file(&entry, file->fts_statp);
	entries->items[entries->count++] = entry;
}

static bool is_abandoned(const FTSENT *file)
{
	return after_prefix(file->fts_name, BUILDING_PREFIX) &&
	       file->fts_statp->st_mtime < time(NULL) - ABANDONED_SECONDS;
}

/* Lists kernels and PoCL's programs in @entries, and the links to kernels in @links. */
static void visit(FTS *tree, FTSENT *file, struct entries *entries, struct entries *links)
{
	bool goes_in = true;

	if (file->fts_level == 1) {
		if (file->fts_info == FTS_F && is_digest_with(file->fts_name, KERNEL_SUFFIX))
			add_entry(entries, file);
		else if (file->fts_info == FTS_SL && is_digest_with(file->fts_name, ""))
			add_entry(links, file);
		else if (is_abandoned(file))
			directory_remove(file->fts_path);
		goes_in = streq(file->fts_name, POCL_DIR);
	} else if (file->fts_level > POCL_PROGRAM_LEVEL && entries->count > 0) {
		add_file(&entries->items[entries->count - 1], file->fts_statp);
	} else if (file->fts_level > 1) {
		bool is_pocls =
			file->fts_info == FTS_D
				? strspn(file->fts_name, POCL_DIGITS) == file->fts_namelen
				: after_prefix(file->fts_name, POCL_TEMPORARY_PREFIX) != NULL;

		goes_in = is_pocls;
		if (is_pocls && (file->fts_level == POCL_PROGRAM_LEVEL || file->fts_info != FTS_D))
			add_entry(entries, file);
	}
	if (!goes_in)
		fts_set(tree, file, FTS_SKIP);
}

static void list(const char *dir, struct entries *entries, struct entries *links)
{
	FTS *tree = fts_open((char *[]){ (char *)dir, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	if (!tree)
		return;
	for (FTSENT *file; (file = fts_read(tree));)
		if (file->fts_info == FTS_F || file->fts_info == FTS_SL || file->fts_info == FTS_D)
			visit(tree, file, entries, links);
	fts_close(tree);
}

static int newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->used_at < b->used_at) - (a->used_at > b->used_at);
}

/*
 * Removes the least recently modified kernels that are over @limit bytes and not pinned, and what
 * interrupted runs left behind. Files of any other name are left alone.
 */
static void evict(const char *dir, int64_t limit)
{
	CLEANUP(entries_free) struct entries entries = { 0 };
	CLEANUP(entries_free) struct entries links = { 0 };
	autoclose int fd = open(dir, O_RDONLY | O_CLOEXEC);
	int64_t bytes = 0;

	flock(fd, LOCK_EX);
	list(dir, &entries, &links);
	if (entries.count > 0)
		qsort(entries.items, entries.count, sizeof(*entries.items), newest_first);
	for (size_t i = 0; i < entries.count; i++) {
		/* One that could never fit must not take all the older ones with it. */
		bool is_too_large = entries.items[i].bytes > limit;

		bytes += is_too_large ? 0 : entries.items[i].bytes;
		if ((is_too_large || bytes > limit) && !is_pinned(fd, entries.items[i].pin))
			directory_remove(entries.items[i].path);
	}
	for (size_t i = 0; i < links.count; i++)
		if (access(links.items[i].path, F_OK) < 0 && errno == ENOENT)
			unlink(links.items[i].path);
}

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
		evict(cache->dir, cache->limit);
	free(STEAL(cache->dir));
}

int kernel_cache_open_for_pocl(struct kernel_cache *cache, struct error *err)
{
	autofree char *dir = NULL;

	if (kernel_cache_open(cache, err) < 0)
		return failure(err);
	if (env_value("POCL_CACHE_DIR"))
		return 0;
	dir = format_string("%s/" POCL_DIR, cache->dir);
	if (setenv("POCL_CACHE_DIR", dir, 1) < 0)
		return fail_errno(err, "cannot set POCL_CACHE_DIR");
	/* Nothing tells which of its programs are this run's, so one pin holds them all. */
	pin(cache->fd, POCL_DIR);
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
	pin(cache->fd, name_of(found));
	proper = path_by_content(cache, found);
	if (!proper || !streq(proper, found))
		return NULL;
	utimensat(AT_FDCWD, found, NULL, 0);
	return STEAL(found);
}

char *kernel_cache_add(const struct kernel_cache *cache, const struct digest *keys,
		       size_t key_count, const char *built, struct error *err)
{
	autofree char *path = path_by_content(cache, built);
	bool is_kept;

	if (path)
		pin(cache->fd, name_of(path));
	is_kept = path && rename(built, path) == 0;
	for (size_t i = 0; is_kept && i < key_count; i++) {
		autofree char *link =
			format_string("%s/%s", cache->dir, digest_hex(&keys[i]).string);

		is_kept = symlink(name_of(path), built) == 0 && rename(built, link) == 0;
	}
	if (is_kept)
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
	evict(cache->dir, cache->limit);
}
