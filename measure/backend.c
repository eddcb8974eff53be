#include "measure/backend.h"

static const struct backend *const backends[] = {
	&cpu_backend,
#ifdef HAVE_OPENCL
	&opencl_backend,
#endif
};

static const char *const host_faults[] = {
	"No space left on device",   "Disk quota exceeded", "Read-only file system",
	"Input/output error",	     "Too many open files", "Resource temporarily unavailable",
	"signal terminated program", "cannot execute '",
};

const struct backend *backend_find(const char *name, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (streq(backends[i]->name, name))
			return backends[i];
	error_set(err, ERR_NOT_FOUND, "this build has no %s back end", name);
	return NULL;
}

int fail_with_build_log(const char *log, const char *otherwise, struct error *err)
{
	const char *line = strstr(log, "undefined reference");

	for (size_t i = 0; i < ARRAY_SIZE(host_faults); i++)
		if (strstr(log, host_faults[i]))
			return fail(err, ERR_FAILED, "this host cannot compile: %s", log);
	if (!line)
		line = strstr(log, "error:");
	if (!line)
		return fail(err, ERR_CANDIDATE, "%s\n%s", otherwise, log);
	while (line > log && line[-1] != '\n' && !after_prefix(line, "undefined"))
		line--;
	return fail(err, ERR_CANDIDATE, "%.*s\n%s", (int)MIN(strcspn(line, "\n"), 400), line, log);
}
