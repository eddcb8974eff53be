#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/replacement.h"

/* True if the size is known to be over @limit. A device such as /dev/zero has no end. */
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

int file_read_text(const char *path, size_t limit, struct text *out, struct error *err)
{
	autotext raw = { 0 };
	const char *after_bom;

	if (file_read(path, limit, &raw, err) < 0)
		return failure(err);
	if (!raw.data)
		return 0;
	if (strlen(raw.data) != raw.length)
		return fail_input(err, "%s holds a NUL byte, as UTF-16 does; save it as UTF-8 text",
				  path);
	unify_line_ends(raw.data);
	after_bom = after_prefix(raw.data, UTF8_BOM);
	text_add(out, after_bom ? after_bom : raw.data);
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

int file_update(const char *path, const struct text *content, struct error *err)
{
	autoreplacement file = { .fd = -1 };

	if (!is_special_file(path) && file_holds(path, content))
		return 0;
	if (replacement_open(&file, path, err) < 0)
		return failure(err);
	if (write_all(file.fd, content->data, content->length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return replacement_commit(&file, err);
}
