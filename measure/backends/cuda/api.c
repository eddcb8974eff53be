#include "measure/backends/cuda/api.h"

#include <dlfcn.h>
#include <limits.h>
#include <sys/utsname.h>

#include "base/paths.h"
#include "base/process.h"

#define MAJOR_VERSION (CUDART_VERSION / 1000)
#define USUAL_TOOLKIT "/usr/local/cuda"
#define SLOT_OF(function) { SPELT(function), &api.function },

struct slot {
	const char *name;
	void *pointer; /* to a pointer to the function */
};

struct cuda_api api;

/* A new string: where @toolkit has the library @file, or NULL. */
static char *library_in(const char *toolkit, const char *file)
{
	static const char *const dirs[] = { "lib64", "lib" };

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		autofree char *path = format_string("%s/%s/%s", toolkit, dirs[i], file);

		if (access(path, R_OK) == 0)
			return STEAL(path);
	}
	return NULL;
}

/* Only one of the major version that we were built for will do. */
static bool is_toolkit(const char *dir)
{
	autofree char *file = format_string("libnvrtc.so.%d", MAJOR_VERSION);
	autofree char *path = dir ? library_in(dir, file) : NULL;

	return path;
}

/* A new string, or NULL. Conda keeps the headers only under targets/. */
static char *toolkit_of_nvcc(void)
{
	autofree char *found = process_find("nvcc");
	autofree char *nvcc = found ? realpath(found, NULL) : NULL;
	autofree char *above = nvcc ? path_beside(nvcc, "..") : NULL;
	autofree char *root = above ? realpath(above, NULL) : NULL;
	autofree char *target = NULL;
	struct utsname host;

	if (root && uname(&host) == 0)
		target = format_string("%s/targets/%s-linux", root, host.machine);
	return is_toolkit(target) ? STEAL(target) : is_toolkit(root) ? STEAL(root) : NULL;
}

static const char *find_toolkit(void)
{
	const char *found = is_toolkit(CUDA_DIR) ? CUDA_DIR : toolkit_of_nvcc();

	if (!found && is_toolkit(USUAL_TOOLKIT))
		found = USUAL_TOOLKIT;
	return found ? found : CUDA_DIR;
}

const char *cuda_toolkit(void)
{
	static const char *found;

	if (env_value("AUTOTUNE_CUDA_DIR"))
		return env_value("AUTOTUNE_CUDA_DIR");
	if (!found)
		found = find_toolkit();
	return found;
}

/* The loader's own paths come last, and not at all if the user has named a toolkit. */
static void *open_library(const char *file)
{
	autofree char *path = library_in(cuda_toolkit(), file);
	void *library = path ? dlopen(path, RTLD_NOW) : NULL;

	return library || env_value("AUTOTUNE_CUDA_DIR") ? library : dlopen(file, RTLD_NOW);
}

static int load(const char *stem, const struct slot *slots, size_t count, void **out,
		struct error *err)
{
	autofree char *file = format_string("%s.so.%d", stem, MAJOR_VERSION);
	void *library = open_library(file);

	if (!library)
		return fail(err, ERR_NOT_FOUND,
			    "no CUDA toolkit with %s is in %s; put its nvcc on PATH, or set "
			    "AUTOTUNE_CUDA_DIR",
			    file, cuda_toolkit());
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(library, slots[i].name);

		if (!function)
			return fail(err, ERR_NOT_FOUND, "%s lacks %s; CUDA 12.8 or later is needed",
				    file, slots[i].name);
		memcpy(slots[i].pointer, &function, sizeof(function));
	}
	*out = library;
	return 0;
}

int cuda_load_runtime(struct error *err)
{
	static const struct slot slots[] = { RUNTIME_FUNCTIONS(SLOT_OF) };
	static void *library;

	return library ? 0 : load("libcudart", slots, ARRAY_SIZE(slots), &library, err);
}

/*
 * NVRTC asks the loader for this library by name, which fails outside the loader's paths unless
 * it is loaded already. If it is missing, NVRTC says so when it compiles.
 */
static void load_builtins(void *nvrtc)
{
	autofree char *path = NULL;
	char dir[PATH_MAX];
	int major, minor;

	if (dlinfo(nvrtc, RTLD_DI_ORIGIN, dir) == 0 &&
	    api.nvrtcVersion(&major, &minor) == NVRTC_SUCCESS)
		path = format_string("%s/libnvrtc-builtins.so.%d.%d", dir, major, minor);
	if (path)
		dlopen(path, RTLD_NOW);
}

int cuda_load_compiler(struct error *err)
{
	static const struct slot slots[] = { COMPILER_FUNCTIONS(SLOT_OF) };
	static void *library;

	if (library)
		return 0;
	if (load("libnvrtc", slots, ARRAY_SIZE(slots), &library, err) < 0)
		return failure(err);
	load_builtins(library);
	return 0;
}

static bool is_hosts_fault(cudaError_t code)
{
	return code == cudaErrorECCUncorrectable || code == cudaErrorNvlinkUncorrectable ||
	       code == cudaErrorDevicesUnavailable || code == cudaErrorOperatingSystem ||
	       code == cudaErrorNoDevice;
}

int cuda_check(cudaError_t code, enum error_kind kind, const char *doing, struct error *err)
{
	if (code == cudaSuccess)
		return 0;
	error_set(err, kind == ERR_CANDIDATE && is_hosts_fault(code) ? ERR_FAILED : kind,
		  "%s: %s (%s)", doing, api.cudaGetErrorString(code), api.cudaGetErrorName(code));
	return failure(err);
}
