#include "measure/cuda/api.h"

#include <dlfcn.h>

#include "core/text.h"

#define SLOT_OF(function) { SPELT(function), &api.function },

struct slot {
	const char *name;
	void *pointer; /* to a pointer to the function */
};

struct cuda_api api;

const char *cuda_toolkit(void)
{
	return env_value("AUTOTUNE_CUDA_DIR") ? env_value("AUTOTUNE_CUDA_DIR") : CUDA_DIR;
}

/* The loader's own paths come last, and not at all if the user has named a toolkit. */
static void *open_library(const char *file)
{
	static const char *const dirs[] = { "lib64", "lib" };
	void *library = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(dirs) && !library; i++) {
		autofree char *path = format_string("%s/%s/%s", cuda_toolkit(), dirs[i], file);

		library = path ? dlopen(path, RTLD_NOW) : NULL;
	}
	return library || env_value("AUTOTUNE_CUDA_DIR") ? library : dlopen(file, RTLD_NOW);
}

static int load(const char *stem, const struct slot *slots, size_t count, bool *is_loaded,
		struct error *err)
{
	autofree char *file = format_string("%s.so.%d", stem, CUDART_VERSION / 1000);
	void *library;

	if (*is_loaded)
		return 0;
	if (!file)
		return fail_memory(err);
	library = open_library(file);
	if (!library)
		return fail(
			err, ERR_NOT_FOUND,
			"no CUDA toolkit with %s is in %s; install one, or set AUTOTUNE_CUDA_DIR",
			file, cuda_toolkit());
	for (size_t i = 0; i < count; i++) {
		void *function = dlsym(library, slots[i].name);

		if (!function)
			return fail(err, ERR_NOT_FOUND, "%s lacks %s; CUDA 12.8 or later is needed",
				    file, slots[i].name);
		memcpy(slots[i].pointer, &function, sizeof(function));
	}
	*is_loaded = true;
	return 0;
}

int cuda_load_runtime(struct error *err)
{
	static const struct slot slots[] = { RUNTIME_FUNCTIONS(SLOT_OF) };
	static bool is_loaded;

	return load("libcudart", slots, ARRAY_SIZE(slots), &is_loaded, err);
}

int cuda_load_compiler(struct error *err)
{
	static const struct slot slots[] = { COMPILER_FUNCTIONS(SLOT_OF) };
	static bool is_loaded;

	return load("libnvrtc", slots, ARRAY_SIZE(slots), &is_loaded, err);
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
