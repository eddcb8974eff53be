#include "task/backend_kind.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define EMPTY_LIST ((const char *const[]){ NULL })

const struct backend_kind backend_kinds[] = {
	{
		.name = "cpu",
		.language = "C",
		.target_kinds = LIST("llvm", "c"),
		.is_host = true,
		.variables = LIST("OMP_*", "GOMP_*", "KMP_*", "*_NUM_THREADS", "OPENBLAS_CORETYPE",
				  "BLIS_ARCH_TYPE", "MKL_CBWR", "MKL_DYNAMIC",
				  "MKL_ENABLE_INSTRUCTIONS"),
		.probe_source = "#include <stdint.h>\nvoid probe(int32_t *y) { *y = 1; }\n",
	},
	{
		.name = "opencl",
		.language = "OpenCL",
		.target_kinds = LIST("opencl"),
		.splits_options = true,
		.chooses_local_size = true,
		.variables =
			LIST("POCL_AFFINITY", "POCL_CPU_MAX_CU_COUNT", "POCL_EXTRA_BUILD_FLAGS",
			     "POCL_MAX_PTHREAD_COUNT", "POCL_WORK_GROUP_METHOD"),
		.probe_source = "kernel void probe(global int *y) { *y = 1; }\n",
	},
	{
		.name = "cuda",
		.language = "CUDA",
		.target_kinds = LIST("cuda", "nvptx"),
		.has_cxx_names = true,
		.has_symbols = true,
		.has_tensor_maps = true,
		.has_dynamic_shared_memory = true,
		.variables = EMPTY_LIST,
		.probe_source = "__global__ void probe(int *y) { *y = 1; }\n",
		.why_missing = "configure found no toolkit or was told not to",
	},
	{
		.name = EXTERNAL_BACKEND,
		.target_kinds = EMPTY_LIST,
		.is_external = true,
		.variables = EMPTY_LIST,
	},
};

const struct backend_kind *backend_kind_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(backend_kinds); i++)
		if (streq(backend_kinds[i].name, name))
			return &backend_kinds[i];
	return NULL;
}

int backend_kind_parse(const char *name, const struct backend_kind **out, struct error *err)
{
	autotext names = { 0 };

	*out = backend_kind_find(name);
	if (*out)
		return 0;
	for (size_t i = 0; i < BACKEND_COUNT; i++)
		text_add_item(&names, backend_kinds[i].name);
	return fail_input(err, "backend: '%s' is none of %s and " EXTERNAL_BACKEND, name,
			  text_string(&names));
}

const struct backend_kind *backend_kind_of_device(const char *device_name)
{
	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		const char *rest = after_prefix(device_name, backend_kinds[i].name);

		if (rest && (!*rest || *rest == ':'))
			return &backend_kinds[i];
	}
	return NULL;
}

const struct backend_kind *backend_kind_of_target(const char *target_kind)
{
	for (size_t i = 0; i < BACKEND_COUNT; i++)
		for (const char *const *name = backend_kinds[i].target_kinds; *name; name++)
			if (streq(*name, target_kind))
				return &backend_kinds[i];
	return EXTERNAL_KIND;
}

const char *target_backend(const struct target *target)
{
	return backend_kind_of_target(target->kind)->name;
}

bool backend_is_external(const char *name)
{
	return backend_kind_find(name) == EXTERNAL_KIND;
}

bool is_cxx_name(const char *name)
{
	return (*name == ':' || strspn(name, IDENTIFIER_START) > 0) &&
	       !name[strspn(name, IDENTIFIER_CHARACTERS ":<>,()*+- ")];
}

bool backend_takes_name(const struct backend_kind *kind, const char *name)
{
	return kind->has_cxx_names ? is_cxx_name(name) : is_identifier(name);
}

const char *backend_to_try(const char *backend, size_t attempt)
{
	if (!backend)
		return attempt < ARRAY_SIZE(backend_kinds) ? backend_kinds[attempt].name : NULL;
	return attempt == 0 ? backend : attempt == 1 ? EXTERNAL_BACKEND : NULL;
}
