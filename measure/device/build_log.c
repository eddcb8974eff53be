#include "measure/device/build_log.h"

#include <sys/statvfs.h>

#include "base/text.h"

#define NEARLY_FULL_BYTES (16 << 20)

static const char *const host_faults[] = {
	"No space left on device",   "Disk quota exceeded", "Read-only file system",
	"Input/output error",	     "Too many open files", "Resource temporarily unavailable",
	"signal terminated program", "cannot execute '",
};

/* A job that hits a full disk is tried again, so the log, which a source can forge, is no proof. */
static bool scratch_is_full(void)
{
	struct statvfs disk;

	return statvfs(".", &disk) == 0 && disk.f_bavail * disk.f_frsize < NEARLY_FULL_BYTES;
}

/* Linkers do not call these errors, and the compiler then says only that the linker failed. */
static const char *const link_faults[] = {
	"Cannot find symbol",	   "Unresolved extern",
	"undefined reference",	   "undefined symbol",
	"undefined hidden symbol", "multiple definition",
	"cannot find -l",	   "ld: cannot find ",
	"recompile with -fPIC",	   "file format not recognized",
	"file not recognized",	   "DSO missing",
};

/* Where the cause starts, or NULL. Before a linker's words there are only long paths. */
static const char *find_cause(const char *log)
{
	const char *cause = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(link_faults) && !cause; i++)
		cause = strstr(log, link_faults[i]);
	if (!cause)
		cause = strstr(log, "error:");
	while (cause && cause > log && cause[-1] != '\n' && !after_prefix(cause, "undefined") &&
	       !after_prefix(cause, "multiple definition") && !after_prefix(cause, "relocation"))
		cause--;
	return cause;
}

/* gfortran gives the place of an error some lines before its words. */
static bool add_fortran_cause(struct text *cause, const char *log)
{
	const char *words = strstr(log, "Error: "), *place = NULL;

	if (!words)
		return false;
	for (const char *line = log; line < words; line = strchrnul(line, '\n') + 1)
		if (*line != ' ' && line[strcspn(line, "\n") - (*line != '\n')] == ':')
			place = line;
	if (place)
		text_printf(cause, "%.*s ", (int)strcspn(place, "\n"), place);
	text_add_bytes(cause, words, strcspn(words, "\n"));
	return true;
}

int fail_with_build_log(const char *log, const char *otherwise, struct error *err)
{
	const char *line = find_cause(log);
	autotext in_fortran = { 0 };

	if (!line && add_fortran_cause(&in_fortran, log))
		line = in_fortran.data;
	if (strstr(log, strerror(ENOSPC)) && scratch_is_full())
		return fail(err, ERR_NO_SPACE, "there is no room to compile: %s", log);
	for (size_t i = 0; i < ARRAY_SIZE(host_faults); i++)
		if (strstr(log, host_faults[i]))
			return fail(err, ERR_FAILED, "this host cannot compile: %s", log);
	if (!line)
		return fail(err, ERR_CANDIDATE, "%s\n%s", otherwise, log);
	return fail(err, ERR_CANDIDATE, "%.*s\n%s", (int)MIN(strcspn(line, "\n"), 400), line, log);
}
