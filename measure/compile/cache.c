#include "measure/compile/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/paths.h"

/* The lock's file stays empty until the entry is done. */
int cache_open(const struct text *key, struct cache_entry *entry, struct error *err)
{
	const struct digest digest = digest_of(text_string(key), key->length);
	autofree char *lock = NULL;

	snprintf(entry->dir, sizeof(entry->dir), "cache/%s", digest_hex(&digest).string);
	lock = format_string("%s/lock", entry->dir);
	if (directory_create(entry->dir, err) < 0)
		return failure(err);
	entry->lock = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (entry->lock < 0 || TEMP_FAILURE_RETRY(flock(entry->lock, LOCK_EX)) < 0)
		return fail_errno(err, "cannot lock %s", lock);
	entry->is_done = lseek(entry->lock, 0, SEEK_END) > 0;
	return 0;
}

int cache_mark_done(struct cache_entry *entry, struct error *err)
{
	return write_all(entry->lock, "\n", 1) < 0
		       ? fail_errno(err, "cannot write in %s", entry->dir)
		       : 0;
}

void cache_close(struct cache_entry *entry)
{
	close_descriptor(&entry->lock);
}

int cache_write(const struct cache_entry *entry, const char *name, const struct text *content,
		struct error *err)
{
	autofree char *path = format_string("%s/%s", entry->dir, name);
	autofree char *dir = path_beside(path, "");

	if (strchr(name, '/') && directory_create(dir, err) < 0)
		return failure(err);
	return file_write(path, text_string(content), content->length, err);
}

void cache_read(const char *dir, const char *name, struct text *out)
{
	autofree char *path = format_string("%s/%s", dir, name);
	struct error absent;

	file_read(path, SIZE_MAX, out, &absent);
}
