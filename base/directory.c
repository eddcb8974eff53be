#include "base/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "base/text.h"

#define DEEPEST_REMOVAL 16

/* A directory that we may write to but not read cannot be synced, and neither can some others. */
int directory_sync_entry(const char *path, struct error *err)
{
	autofree char *dir = path_beside(path, ".");
	autoclose int fd = dir ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if ((fd < 0 || fsync(fd) < 0) && errno != EACCES && errno != EINVAL)
		return fail_errno(err, "cannot sync the directory of %s", path);
	return 0;
}

static int create_each(const char *path, bool syncs, struct error *err)
{
	autofree char *partial = format_string("%s/", path);

	if (!partial)
		return fail_memory(err);
	for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(partial, 0777) < 0) {
			if (errno != EEXIST)
				return fail_errno(err, "cannot create %s", partial);
		} else if (syncs && directory_sync_entry(partial, err) < 0) {
			return failure(err);
		}
		*slash = '/';
	}
	return 0;
}

int directory_create(const char *path, struct error *err)
{
	return create_each(path, false, err);
}

int directory_create_durably(const char *path, struct error *err)
{
	return create_each(path, true, err);
}

struct removal {
	int top;
	dev_t device;
	unsigned moved_up;
};

/* A job's code may have made the tree, with any modes and any depth. */
static void remove_entry(struct removal *removal, int parent, const char *name, unsigned depth)
{
	const struct dirent *entry;
	struct stat status;
	char new_name[32];
	DIR *dir;
	int fd;

	if (unlinkat(parent, name, 0) == 0 ||
	    fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode) ||
	    (depth > 0 && status.st_dev != removal->device))
		return;
	if ((status.st_mode & S_IRWXU) != S_IRWXU)
		fchmodat(parent, name, S_IRWXU, 0);
	if (depth == DEEPEST_REMOVAL) {
		snprintf(new_name, sizeof(new_name), ".deep-%ju", (uintmax_t)status.st_ino);
		removal->moved_up += renameat(parent, name, removal->top, new_name) == 0;
		return;
	}
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	dir = fd >= 0 ? fdopendir(fd) : NULL;
	if (depth == 0)
		*removal = (struct removal){ fd, status.st_dev, 0 };
	while (dir && (entry = readdir(dir)))
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			remove_entry(removal, fd, entry->d_name, depth + 1);
	if (dir)
		closedir(dir);
	else
		close_descriptor(&fd);
	unlinkat(parent, name, AT_REMOVEDIR);
}

/* What lies too deep is moved to the top, for another pass. */
void directory_remove(const char *path)
{
	struct removal removal;

	do {
		removal.moved_up = 0;
		remove_entry(&removal, AT_FDCWD, path, 0);
	} while (removal.moved_up > 0);
}
