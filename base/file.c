#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/overwrite.h"

#define DEEPEST_REMOVAL 16

/* Whether that is plain without reading it. A device such as /dev/zero has no end. */
static bool is_larger_than(int fd, size_t limit)
{
	struct stat status;
	char byte;

	if (fstat(fd, &status) < 0)
		return false;
	if (S_ISCHR(status.st_mode))
		return !isatty(fd) && read(fd, &byte, 1) == 1;
	return S_ISREG(status.st_mode) && (uintmax_t)status.st_size > limit;
}

static int read_to_end(int fd, const char *name, size_t limit, struct text *out, struct error *err)
{
	char chunk[16384];
	ssize_t count = -1;

	if (fd >= 0 && is_larger_than(fd, limit))
		return fail_input(err, "%s is too large", name);
	while (fd >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		if ((size_t)count > limit)
			return fail_input(err, "%s is too large", name);
		limit -= (size_t)count;
		text_add_bytes(out, chunk, (size_t)count);
	}
	if (count < 0)
		return fail_errno_as(err, ERR_INPUT, "cannot read %s", name);
	return text_check(out, err);
}

int file_read(const char *path, size_t limit, struct text *out, struct error *err)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	return read_to_end(fd, path, limit, out, err);
}

int file_read_from_start(int fd, struct text *out, struct error *err)
{
	return read_to_end(lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd, "a temporary file", SIZE_MAX, out,
			   err);
}

int file_create_nameless(const char *dir, int *fd, struct error *err)
{
	autofree char *path = format_string("%s/nameless.XXXXXX", dir);

	*fd = path ? mkostemp(path, O_CLOEXEC) : -1;
	if (*fd < 0)
		return fail_errno(err, "cannot create a file in %s", dir);
	unlink(path);
	return 0;
}

static int decode_utf16(struct text *text, const char *path, struct error *err)
{
	size_t input_left = text->length, capacity = 2 * text->length, output_left = capacity;
	autofree char *decoded = malloc(capacity);
	char *input = text->data, *output = decoded;
	iconv_t decoder;
	size_t result;

	if (!decoded)
		return fail_memory(err);
	decoder = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)decoder == -1)
		return fail_errno(err, "cannot decode %s from UTF-16", path);
	result = iconv(decoder, &input, &input_left, &output, &output_left);
	iconv_close(decoder);
	if (result == (size_t)-1)
		return fail_input(err, "%s starts as UTF-16 but does not go on so", path);
	text->length = 0;
	text_add_bytes(text, decoded, capacity - output_left);
	return text_check(text, err);
}

static void unify_line_ends(char *string)
{
	char *out = string;

	for (; *string; string++) {
		if (*string != '\r')
			*out++ = *string;
		else if (string[1] != '\n')
			*out++ = '\n';
	}
	*out = '\0';
}

int file_read_source(const char *path, size_t limit, struct text *out, struct error *err)
{
	autotext raw = { 0 };
	const char *after_mark;

	if (file_read(path, limit, &raw, err) < 0)
		return failure(err);
	if (!raw.data)
		return 0;
	if ((after_prefix(raw.data, "\xff\xfe") || after_prefix(raw.data, "\xfe\xff")) &&
	    decode_utf16(&raw, path, err) < 0)
		return failure(err);
	if (strlen(raw.data) != raw.length)
		return fail_input(err, "%s holds a NUL byte; save it as UTF-8 text", path);
	unify_line_ends(raw.data);
	after_mark = after_prefix(raw.data, "\xef\xbb\xbf");
	text_add(out, after_mark ? after_mark : raw.data);
	return text_check(out, err);
}

int file_read_text(const char *path, size_t limit, struct text *out, struct error *err)
{
	autotext bytes = { 0 };

	if (file_read_source(path, limit, &bytes, err) < 0)
		return failure(err);
	if (bytes.data)
		text_add_utf8(out, bytes.data);
	return text_check(out, err);
}

int write_all(int fd, const void *bytes, size_t count)
{
	for (size_t done = 0; done < count;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, count - done));

		if (written < 0)
			return -1;
		done += (size_t)written;
	}
	return 0;
}

int file_write(const char *path, const void *bytes, size_t count, struct error *err)
{
	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0 || write_all(fd, bytes, count) < 0 || close(steal_descriptor(&fd)) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

static bool file_holds(const char *path, const struct text *content)
{
	autotext present = { 0 };
	struct error ignored;

	return file_read(path, content->length, &present, &ignored) == 0 &&
	       present.length == content->length &&
	       memcmp(text_string(&present), text_string(content), content->length) == 0;
}

static bool is_special(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

int replacement_open(struct replacement *r, const char *path, struct error *err)
{
	bool in_place = is_special(path);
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

/* A directory that we may write to but not read cannot be synced, and neither can some others. */
static int sync_name(const char *path, struct error *err)
{
	autofree char *dir = path_beside(path, ".");
	autoclose int fd = dir ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if ((fd < 0 || fsync(fd) < 0) && errno != EACCES && errno != EINVAL)
		return fail_errno(err, "cannot sync the directory of %s", path);
	return 0;
}

int replacement_commit_durably(struct replacement *r, struct error *err)
{
	if (fsync(r->fd) < 0)
		return fail_errno(err, "cannot write %s", r->path);
	return replacement_commit(r, err) < 0 ? failure(err) : sync_name(r->path, err);
}

void replacement_discard(struct replacement *r)
{
	close_descriptor(&r->fd);
	if (r->temporary)
		unlink(r->temporary);
	free(STEAL(r->temporary));
	free(STEAL(r->path));
}

int file_update(const char *path, const struct text *content, struct error *err)
{
	autoreplacement file = { .fd = -1 };

	if (!is_special(path) && file_holds(path, content))
		return 0;
	if (replacement_open(&file, path, err) < 0)
		return failure(err);
	if (write_all(file.fd, content->data, content->length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return replacement_commit(&file, err);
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
		} else if (syncs && sync_name(partial, err) < 0) {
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
	unsigned hoisted;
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
		removal->hoisted += renameat(parent, name, removal->top, new_name) == 0;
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
		removal.hoisted = 0;
		remove_entry(&removal, AT_FDCWD, path, 0);
	} while (removal.hoisted > 0);
}

char *path_beside(const char *neighbour, const char *path)
{
	const char *slash = strrchr(neighbour, '/');

	if (path[0] == '/' || !slash)
		return strdup(path);
	return format_string("%.*s/%s", (int)(slash - neighbour), neighbour, path);
}
