#include "daemon/workers/confinement.h"

#include <sys/stat.h>

#include "base/digest.h"
#include "base/memory.h"
#include "base/paths.h"
#include "protocol/enforcement.h"

#define NEEDS_LANDLOCK "it takes Linux 5.19 or later, with landlock in the lsm= boot option"

/* Any other may hold a secret, such as a proxy's password or a CI job's token. */
static const char *const passed_prefixes[] = {
	"PATH=",
	"HOME=",
	"LD_",
	"CPATH=",
	"C_INCLUDE_PATH=",
	"CPLUS_INCLUDE_PATH=",
	"LIBRARY_PATH=",
	"COMPILER_PATH=",
	"GCC_",
	"NIX_",
	"CONDA_BUILD_SYSROOT=",
	"GLIBC_TUNABLES=",
	"OMP_",
	"GOMP_",
	"KMP_",
	"HWLOC_",
	"AUTOTUNE_FLUSH=",
	"AUTOTUNE_CUDA_DIR=",
	"OCL",
	"OPENCL_",
	"POCL_",
	"RUSTICL_",
	"CUDA_",
	"NVIDIA_",
	"GPU_",
	"HSA_",
	"ROCR_",
	"ROCM_",
	"ZE_",
	"ASAN_OPTIONS=",
	"UBSAN_OPTIONS=",
};

const char *confinement_gap(const struct settings *settings)
{
	bool has_landlock = kernel_has_landlock(), has_seccomp = kernel_has_seccomp();

	if (settings->confine.mode == CONFINE_OFF)
		return "confinement is turned off, so a job's code has all the daemon's rights";
	if (!has_landlock && !has_seccomp)
		return "this kernel offers neither Landlock nor seccomp, so a job's code has all "
		       "the rights of the daemon's user; " NEEDS_LANDLOCK;
	if (!has_landlock)
		return "this kernel offers no Landlock, so a job's code can read and change the "
		       "store and the daemon's other files; " NEEDS_LANDLOCK;
	if (!has_seccomp)
		return "this kernel offers no seccomp filters, so a job's code can use the network "
		       "and signal the daemon";
	return NULL;
}

int confinement_check(const struct settings *settings, struct error *err)
{
	const char *gap = confinement_gap(settings);

	if (gap && settings->confine.mode == CONFINE_REQUIRED)
		return fail(err, ERR_FAILED, "confinement is required, but %s", gap);
	return 0;
}

int confinement_check_owner(const struct settings *settings, uint32_t owner, struct error *err)
{
	const char *gap = confinement_gap(settings);

	if (!gap || settings->confine.mode == CONFINE_OFF || owner == 0 || owner == geteuid())
		return 0;
	return fail(err, ERR_FORBIDDEN,
		    "this daemon runs only its admins' kernels and the built-in ones, unless "
		    "[confine] has mode = off: %s",
		    gap);
}

static uint32_t hash_of(const char *string)
{
	struct digest digest = string ? digest_of(string, strlen(string)) : (struct digest){ 0 };
	uint32_t hash;

	memcpy(&hash, digest.bytes, sizeof(hash));
	return hash;
}

uint32_t confinement_hash(const struct settings *settings)
{
	const struct confine_settings *confine = &settings->confine;

	if (confine->mode == CONFINE_OFF)
		return hash_of("off");
	return hash_of(confine->readable) + 3 * hash_of(confine->writable) +
	       (uint32_t)confine->memory_mebibytes;
}

json_t *confinement_hidden_paths(const struct settings *settings, const char *store,
				 const char *scratch)
{
	const struct fleet_settings *fleet = &settings->fleet;
	autofree char *other_jobs = path_beside(scratch, ".");
	const char *const paths[] = {
		store,
		settings->file,
		other_jobs,
		"/usr/local/etc",
		"/usr/local/var",
		/* With these, a job's code could speak for this host to the whole fleet. */
		fleet->password_file,
		fleet->token_file,
		fleet->credentials_file,
		fleet->key_file,
	};
	json_t *hidden = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		autofree char *real = paths[i] ? realpath(paths[i], NULL) : NULL;
		struct stat status;

		/* A path that is left out stays open. */
		if (paths[i] && !real && errno == ENOMEM)
			memory_ran_out();
		/* A config of /dev/null holds no secret, and no compiler runs without that. */
		if (real && !(stat(real, &status) == 0 && S_ISCHR(status.st_mode)))
			json_array_append_new(hidden, json_text(real));
	}
	return hidden;
}

static bool is_passed(const char *variable)
{
	for (size_t i = 0; i < ARRAY_SIZE(passed_prefixes); i++)
		if (after_prefix(variable, passed_prefixes[i]))
			return true;
	return false;
}

const char **confinement_environment(void)
{
	size_t count = 0, kept = 0;
	const char **variables;

	while (environ[count])
		count++;
	variables = xcalloc(count + 1, sizeof(*variables));
	for (size_t i = 0; i < count; i++)
		if (is_passed(environ[i]))
			variables[kept++] = environ[i];
	return variables;
}
