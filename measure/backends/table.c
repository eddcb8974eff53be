#include "measure/backends/table.h"

/* A back end that this build lacks has no operations. */
#define ABSENT(its_name, why) (&(const struct backend){ .name = (its_name), .why_absent = (why) })

static const struct backend *const backends[] = {
	&cpu_backend,
#ifdef HAVE_OPENCL
	&opencl_backend,
#endif
#ifdef HAVE_CUDA
	&cuda_backend,
#else
	ABSENT("cuda", "configure found no toolkit or was told not to"),
#endif
};

const struct backend *backend_find(const char *name, struct error *err)
{
	const struct backend *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (streq(backends[i]->name, name))
			found = backends[i];
	if (found && !found->why_absent)
		return found;
	error_set(err, ERR_NOT_FOUND, "this build has no %s back end%s%s", name,
		  found ? ", since " : "", found ? found->why_absent : "");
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
