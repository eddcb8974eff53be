/*
 * A pin is a read lock on one byte of the directory, chosen by the entry's name, so it ends with
 * its process. flock() on the directory keeps pinning and eviction apart.
 */
#include "graph/exec/eviction.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/digest.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/memory.h"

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

void eviction_pin(int fd, const char *name)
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

void eviction_run(const char *dir, int64_t limit)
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
