#include "measure/device/build_log.h"

#include <sys/statvfs.h>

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

int fail_with_build_log(const char *log, const char *otherwise, struct error *err)
{
	const char *line = find_cause(log);

	if (strstr(log, strerror(ENOSPC)) && scratch_is_full())
		return fail(err, ERR_NO_SPACE, "there is no room to compile: %s", log);
	for (size_t i = 0; i < ARRAY_SIZE(host_faults); i++)
		if (strstr(log, host_faults[i]))
			return fail(err, ERR_FAILED, "this host cannot compile: %s", log);
	if (!line)
		return fail(err, ERR_CANDIDATE, "%s\n%s", otherwise, log);
	return fail(err, ERR_CANDIDATE, "%.*s\n%s", (int)MIN(strcspn(line, "\n"), 400), line, log);
}
