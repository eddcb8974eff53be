#include "measure/backends/table.h"

#include "task/backend_kind.h"

extern const struct backend cpu_backend, opencl_backend, cuda_backend;

static const struct backend *const backends[] = {
	&cpu_backend,
#ifdef HAVE_OPENCL
	&opencl_backend,
#endif
#ifdef HAVE_CUDA
	&cuda_backend,
#endif
};

const struct backend *backend_find(const char *name, struct error *err)
{
	const struct backend_kind *kind = backend_kind_find(name);
	const char *why = kind ? kind->why_missing : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (streq(backends[i]->name, name))
			return backends[i];
	error_set(err, ERR_NOT_FOUND, "this build has no %s back end%s%s", name,
		  why ? ", since " : "", why ? why : "");
	return NULL;
}

const struct backend *backend_of_host(void)
{
	return &cpu_backend;
}

void text_add_backend_toolkits(struct text *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (backends[i]->toolkit)
			text_printf(text, "%s:", backends[i]->toolkit());
}
