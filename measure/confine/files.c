#include "measure/confine/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/directory.h"
#include "base/memory.h"
#include "base/paths.h"
#include "task/toolchain/build_environment.h"
#include "task/toolchain/compiler.h"

/* The rights of Linux 5.19. What later ones add is left to seccomp, so that all behave alike. */
#define REFER (1ULL << 13)
#define HANDLED (2 * REFER - 1)

#define RIGHT(name) LANDLOCK_ACCESS_FS_##name
#define READ (RIGHT(EXECUTE) | RIGHT(READ_FILE) | RIGHT(READ_DIR))
#define USE (READ | RIGHT(WRITE_FILE))
#define CHANGE \
	(USE | RIGHT(MAKE_REG) | RIGHT(MAKE_DIR) | RIGHT(REMOVE_FILE) | RIGHT(REMOVE_DIR) | REFER)

static const struct {
	const char *patterns;
	uint64_t rights;
	bool for_driver;
} system_paths[] = {
	{ "/usr:/bin:/sbin:/lib*:/opt:/nix/store:/gnu/store:/proc:/sys", READ, false },
	{ "/etc/ld.so.*:/etc/alternatives:/etc/clang:/etc/*-release:/etc/localtime", READ, false },
	{ "/dev/null:/dev/zero:/dev/full", USE, false },
	{ "/dev/random:/dev/urandom", READ, false },
	{ "/etc/OpenCL:/etc/drirc:/etc/nvidia:/etc/nv_tegra_release", READ, true },
	{ "/dev/dri:/dev/accel:/dev/kfd:/dev/nvidia*:/dev/mali*:/dev/dxg", USE, true },
	/* Jetson's GPU, Adreno, and the allocators of memory that such GPUs share with the host. */
	{ "/dev/nvgpu:/dev/nvhost-*gpu:/dev/nvhost-ctrl:/dev/nvmap:/dev/nvsciipc:/dev/host1x-fence",
	  USE, true },
	{ "/dev/kgsl-*:/dev/dma_heap:/dev/ion", USE, true },
	/* Drivers name their threads through it. */
	{ "/proc/self/task", USE, true },
};

/* Whoever starts the engine chooses these, and tools and drivers go by them. */
static const char *const search_paths[] = {
	"LD_LIBRARY_PATH",    "LD_PRELOAD",	   "LIBRARY_PATH",    "CPATH",
	"C_INCLUDE_PATH",     "COMPILER_PATH",	   "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
	"CPLUS_INCLUDE_PATH", TASK_PATHS_VARIABLE,
};
static const char *const driver_caches[] = { "POCL_CACHE_DIR", "CUDA_CACHE_PATH" };

/* Beside a bin directory. Not share or etc, since the prefix may be a home directory. */
static const char *const toolchain_parts[] = { "lib", "lib64", "libexec", "include", "*-linux-*" };

struct ruleset {
	int fd;
	const json_t *hidden;
	char *home;
	int first_errno;
};

typedef void grant_function(struct ruleset *rules, const char *path, uint64_t rights);

static bool is_within(const char *path, const char *dir)
{
	const char *rest = after_prefix(path, dir);

	return rest && (*rest == '/' || *rest == '\0' || streq(dir, "/"));
}

/* The outermost hidden path that is @path or lies in it, or NULL. */
static const char *hidden_within(const struct ruleset *rules, const char *path)
{
	const char *found = NULL;
	json_t *hidden;
	size_t i;

	json_array_foreach(rules->hidden, i, hidden)
		if (is_within(json_string_value(hidden), path) && !(found && streq(found, path)))
			found = json_string_value(hidden);
	return found;
}

static void add_rule(struct ruleset *rules, const char *path, uint64_t rights)
{
	autoclose int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct landlock_path_beneath_attr rule = { rights, fd };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || S_ISLNK(status.st_mode))
		return;
	if (!S_ISDIR(status.st_mode))
		rule.allowed_access &= USE & ~RIGHT(READ_DIR);
	if (syscall(SYS_landlock_add_rule, rules->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 &&
	    !rules->first_errno)
		rules->first_errno = errno;
}

/* A rule has no exceptions, so a directory that holds something hidden is opened entry by entry. */
static void grant_around_hidden(struct ruleset *rules, const char *path, uint64_t rights)
{
	const char *hidden = hidden_within(rules, path);
	DIR *dir = hidden && !streq(hidden, path) ? opendir(path) : NULL;
	const struct dirent *entry;

	if (!hidden)
		add_rule(rules, path, rights);
	while (dir && (entry = readdir(dir))) {
		autofree char *inner =
			format_string("%s/%s", streq(path, "/") ? "" : path, entry->d_name);

		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			grant_around_hidden(rules, inner, rights);
	}
	if (dir)
		closedir(dir);
}

/* What does not exist needs no rule. */
static void grant(struct ruleset *rules, const char *path, uint64_t rights)
{
	autofree char *real = realpath(path, NULL);

	if (real)
		grant_around_hidden(rules, real, rights);
}

/* A search path that names the home directory does not mean that jobs may read it. */
static void grant_unless_home(struct ruleset *rules, const char *path, uint64_t rights)
{
	autofree char *real = realpath(path, NULL);

	if (real && !(rules->home && is_within(rules->home, real)))
		grant_around_hidden(rules, real, rights);
}

static void grant_matches(struct ruleset *rules, const char *pattern, uint64_t rights)
{
	glob_t found = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			grant(rules, found.gl_pathv[i], rights);
	globfree(&found);
}

static void grant_toolchain(struct ruleset *rules, const char *bin, uint64_t rights)
{
	autofree char *real = realpath(bin, NULL);

	if (!real)
		return;
	grant_unless_home(rules, real, rights);
	for (size_t i = 0; i < ARRAY_SIZE(toolchain_parts) && streq(basename(real), "bin"); i++) {
		autofree char *pattern = path_beside(real, toolchain_parts[i]);

		grant_matches(rules, pattern, rights);
	}
}

static void grant_cache(struct ruleset *rules, const char *path, uint64_t rights)
{
	struct error ignored;

	directory_create(path, &ignored);
	grant_unless_home(rules, path, rights);
}

static void for_each_path(struct ruleset *rules, const char *list, grant_function *function,
			  uint64_t rights)
{
	autofree char *copy = list ? xstrdup(list) : NULL;
	char *rest = copy, *path;

	while ((path = strsep(&rest, ":")))
		if (*path == '/')
			function(rules, path, rights);
}

/* A link to the compiler may lead to a toolchain that is not on PATH. */
static void grant_compiler(struct ruleset *rules, const char *path)
{
	autofree char *real = realpath(path, NULL);
	autofree char *dir = real ? path_beside(real, ".") : NULL;
	autofree char *real_dir = dir ? realpath(dir, NULL) : NULL;

	if (real)
		grant(rules, real, READ);
	if (real_dir && streq(basename(real_dir), "bin"))
		grant_toolchain(rules, real_dir, READ);
}

/* Each part by itself, since it may be a link that leads out of the toolkit. */
static void grant_toolkit(struct ruleset *rules, const char *dir, uint64_t rights)
{
	static const char *const parts[] = { ".", "include", "lib", "lib64" };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		autofree char *path = format_string("%s/%s", dir, parts[i]);

		grant_unless_home(rules, path, rights);
	}
}

static void grant_all(struct ruleset *rules, const struct confinement *confinement)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_paths); i++)
		if (confinement->uses_driver || !system_paths[i].for_driver)
			for_each_path(rules, system_paths[i].patterns, grant_matches,
				      system_paths[i].rights);
	for (size_t i = 0; i < ARRAY_SIZE(search_paths); i++)
		for_each_path(rules, getenv(search_paths[i]), grant_unless_home, READ);
	for (size_t i = 0; i < ARRAY_SIZE(driver_caches) && confinement->uses_driver; i++)
		for_each_path(rules, getenv(driver_caches[i]), grant_cache, CHANGE);
	for_each_path(rules, getenv("PATH"), grant_toolchain, READ);
	for_each_path(rules, confinement->toolkits, grant_toolkit, READ);
	if (confinement->compiler)
		grant_compiler(rules, confinement->compiler);
	for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
		const char *command = env_value(languages[i].variable);
		autofree char *path = command ? compiler_find(command) : NULL;

		if (path)
			grant_compiler(rules, path);
	}
	for_each_path(rules, confinement->rules.readable, grant, READ);
	for_each_path(rules, confinement->rules.writable, grant, CHANGE);
	add_rule(rules, ".", CHANGE);
}

int confine_files(const struct confinement *confinement, struct error *err)
{
	const struct landlock_ruleset_attr handled = { .handled_access_fs = HANDLED };
	autoclose int fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	autofree char *home = env_value("HOME") ? realpath(env_value("HOME"), NULL) : NULL;
	struct ruleset rules = { fd, confinement->rules.hidden, home, 0 };

	if (fd < 0)
		return fail_errno(err, "Landlock");
	grant_all(&rules, confinement);
	errno = rules.first_errno;
	if (errno || syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return fail_errno(err, "Landlock");
	return 0;
}
