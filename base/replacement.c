#include "base/replacement.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/overwrite.h"
#include "base/text.h"

bool is_special_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

int replacement_open(struct replacement *r, const char *path, struct error *err)
{
	bool in_place = is_special_file(path);
	struct stat old;

	if (overwrite_check(path, r->is_backup, err) < 0)
		return failure(err);
	r->path = in_place ? NULL : realpath(path, NULL);
	if (!r->path)
		r->path = strdup(path);
	if (!r->path ||
	    (!in_place && !(r->temporary = format_string("%s.%ld.tmp", r->path, (long)getpid()))))
		return fail_memory(err);
	/* Its name is easy to guess, so it must not follow a link that waits there. */
	if (!in_place)
		unlink(r->temporary);
	r->fd = in_place ? open(r->path, O_WRONLY | O_CLOEXEC)
			 : open(r->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
				r->is_backup ? 0600 : 0666);
	if (r->fd < 0)
		return fail_errno(err, "cannot write %s", path);
	/* A file system with no modes refuses this, and loses nothing by it. */
	if (!in_place && !r->is_backup && stat(r->path, &old) == 0)
		fchmod(r->fd, old.st_mode & ACCESSPERMS);
	return 0;
}

int replacement_commit(struct replacement *r, struct error *err)
{
	/* The command's own engine may have made a store there meanwhile. */
	if (overwrite_check(r->path, r->is_backup, err) < 0)
		return failure(err);
	if (close(steal_descriptor(&r->fd)) < 0 ||
	    (r->temporary && rename(r->temporary, r->path) < 0))
		return fail_errno(err, "cannot write %s", r->path);
	free(STEAL(r->temporary));
	return 0;
}

int replacement_commit_durably(struct replacement *r, struct error *err)
{
	if (fsync(r->fd) < 0)
		return fail_errno(err, "cannot write %s", r->path);
	return replacement_commit(r, err) < 0 ? failure(err) : directory_sync_entry(r->path, err);
}

void replacement_discard(struct replacement *r)
{
	close_descriptor(&r->fd);
	if (r->temporary)
		unlink(r->temporary);
	free(STEAL(r->temporary));
	free(STEAL(r->path));
}
