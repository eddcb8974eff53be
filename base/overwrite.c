#include "base/overwrite.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/paths.h"

#define LMDB_MAGIC 0xbeefc0de

static const char *const store_files[] = { "data.mdb",	   "lock.mdb", "jobs.lock",
					   "batches.lock", "seal",     "scratch" };

/* The start of an LMDB data file. */
struct meta_page {
	size_t number;
	uint16_t header[4];
	uint32_t magic, version;
	size_t address, map_bytes;
	struct {
		uint32_t header[2];
		size_t counts[5];
	} roots[2];
	size_t last_page;
	size_t transaction; /* 0 in a backup, until it is used as a store */
};

static struct {
	bool are_tracked;
	struct file_id {
		dev_t device;
		ino_t inode;
	} * ids;
	size_t count, capacity;
} inputs;

void overwrite_track_inputs(void)
{
	inputs.are_tracked = true;
}

static bool is_input(const struct stat *file)
{
	for (size_t i = 0; i < inputs.count; i++)
		if (inputs.ids[i].device == file->st_dev && inputs.ids[i].inode == file->st_ino)
			return true;
	return false;
}

void overwrite_forbid(const char *path)
{
	struct stat file;

	if (inputs.are_tracked && stat(path, &file) == 0 && file.st_size > 0 &&
	    array_reserve(&inputs.ids, &inputs.capacity, inputs.count, sizeof(*inputs.ids)))
		inputs.ids[inputs.count++] = (struct file_id){ file.st_dev, file.st_ino };
}

static bool exists_beside(const char *path, const char *name)
{
	autofree char *neighbour = path_beside(path, name);

	return neighbour && access(neighbour, F_OK) == 0;
}

/* By its name, since it may be empty, unreadable or yet to be made. */
static bool is_in_store(const char *path)
{
	autofree char *real = realpath(path, NULL);
	const char *file = real ? real : path, *name = basename(file);

	return name_index(store_files, ARRAY_SIZE(store_files), name) >= 0 &&
	       exists_beside(file, "data.mdb") &&
	       (!streq(name, "data.mdb") || exists_beside(file, "lock.mdb"));
}

/* By its content, since a hard link or a backup may have any name. */
static bool holds_store(const char *path, bool ignores_backups)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct meta_page page;

	if (fd < 0 || read(fd, &page, sizeof(page)) != sizeof(page))
		return false;
	/* The lock file starts with the magic number. */
	return (uint32_t)page.number == LMDB_MAGIC ||
	       (page.magic == LMDB_MAGIC && (page.transaction > 0 || !ignores_backups));
}

int overwrite_check(const char *path, bool is_backup, struct error *err)
{
	struct stat file;

	if (is_in_store(path))
		return fail_input(err, "%s is a store's own file; name another", path);
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
		return 0;
	if (holds_store(path, is_backup))
		return fail_input(err, "%s is a store's own file%s; name another", path,
				  is_backup ? "" : ", or a backup");
	if (is_input(&file))
		return fail_input(err, "%s is an input of this command; name another output", path);
	return 0;
}
