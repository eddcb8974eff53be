#include "base/paths.h"

#include <dlfcn.h>
#include <link.h>

#include "base/text.h"

#define MAX_LOCATIONS 5

/* Relative to the program or library: the build tree first, then a prefix, then as configured. */
static const char *const locations[][MAX_LOCATIONS] = {
	[OWN_DAEMON] = { "autotuned", "../.libs/../autotuned", "../bin/autotuned",
			 "../../bin/autotuned", BINDIR "/autotuned" },
	[OWN_WORKER] = { "autotune-worker", "../libexec/autotuned/autotune-worker",
			 PKGLIBEXECDIR "/autotune-worker" },
	[OWN_FETCHER] = { "autotune-fetch", "../libexec/autotuned/autotune-fetch",
			  PKGLIBEXECDIR "/autotune-fetch" },
	[OWN_RUNNER] = { "autotune-run", "../libexec/autotuned/autotune-run",
			 PKGLIBEXECDIR "/autotune-run" },
	[OWN_TASKS] = { "built-in-tasks", "../.libs/../built-in-tasks",
			"../share/autotuned/kernels", "../../share/autotuned/kernels",
			PKGDATADIR "/kernels" },
};

char *path_beside(const char *neighbour, const char *path)
{
	const char *slash = strrchr(neighbour, '/');

	if (path[0] == '/' || !slash)
		return strdup(path);
	return format_string("%.*s/%s", (int)(slash - neighbour), neighbour, path);
}

/* The file that this code was loaded from: libautotune, or else the program. */
static char *own_image(void)
{
	struct link_map *image;
	Dl_info info;

	if (dladdr1(locations, &info, (void **)&image, RTLD_DL_LINKMAP) && image->l_name[0])
		return realpath(image->l_name, NULL);
	return realpath("/proc/self/exe", NULL);
}

int path_of_own(enum own_file file, char **out, struct error *err)
{
	autofree char *image = own_image();
	const char *last = "";

	for (size_t i = 0; i < MAX_LOCATIONS && locations[file][i]; i++) {
		autofree char *path = path_beside(image ? image : "/", locations[file][i]);

		if (!path)
			return fail_memory(err);
		if (access(path, X_OK) == 0) {
			*out = STEAL(path);
			return 0;
		}
		last = locations[file][i];
	}
	return fail(err, ERR_FAILED, "the installation is incomplete: %s is missing", last);
}

const char *path_of_temporaries(void)
{
	return env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp";
}

int path_of_user_store(char **out, struct error *err)
{
	const char *data = env_value("XDG_DATA_HOME"), *home = env_value("HOME");

	if (data)
		*out = format_string("%s/autotuned", data);
	else if (home)
		*out = format_string("%s/.local/share/autotuned", home);
	else
		return fail(err, ERR_UNREACHABLE,
			    "no daemon runs and HOME is not set; name a store with --store");
	return *out ? 0 : fail_memory(err);
}
