#include "bench/kernels/clblast.h"

#include <dlfcn.h>

#include "bench/kernels/product.h"

#define MAX_PARAMETERS 32

typedef int clblast_override(cl_device_id, const char *, int, size_t, const char **,
			     const size_t *);

static int override(const struct bench *bench, void *library, char *spec, struct error *err)
{
	const char *kernel = strsep(&spec, ":"), *names[MAX_PARAMETERS];
	size_t values[MAX_PARAMETERS], count = 0;
	int code;

	for (char *pair; count < MAX_PARAMETERS && (pair = strsep(&spec, ",")); count++) {
		names[count] = strsep(&pair, "=");
		values[count] = pair ? strtoul(pair, NULL, 10) : 0;
	}
	code = ((clblast_override *)dlsym(library, "CLBlastOverrideParameters"))(
		bench->device, kernel, CLBLAST_SINGLE, count, names, values);
	return code == 0 ? 0
			 : fail(err, ERR_FAILED, "CLBlast refuses the parameters of %s: %d", kernel,
				code);
}

int clblast_load(struct clblast *clblast, const struct bench *bench, char *parameters,
		 struct error *err)
{
	void *library;

	if (library_load_copy("libclblast.so.1", &library, err) < 0)
		return failure(err);
	for (char *spec; (spec = strsep(&parameters, ";"));)
		if (*spec && override(bench, library, spec, err) < 0)
			return failure(err);
	*clblast = (struct clblast){
		.gemm = dlsym(library, "CLBlastSgemmWithTempBuffer"),
		.gemm_scratch_bytes = dlsym(library, "CLBlastSGemmTempBufferSize"),
		.im2col = dlsym(library, "CLBlastSim2col"),
		.convgemm = dlsym(library, "CLBlastSconvgemm"),
	};
	if (!clblast->gemm || !clblast->gemm_scratch_bytes || !clblast->im2col ||
	    !clblast->convgemm)
		return fail(err, ERR_FAILED, "this CLBlast is too old");
	return 0;
}

cl_mem clblast_scratch(const struct clblast *clblast, struct bench *bench,
		       const struct device_product *p)
{
	size_t bytes = 0;

	must_succeed(clblast->gemm_scratch_bytes(CLBLAST_ROW_MAJOR, CLBLAST_NO_TRANSPOSE,
						 CLBLAST_NO_TRANSPOSE, p->m, p->n, p->k,
						 p->a_offset, p->k, p->b_offset, p->n, p->c_offset,
						 p->n, &bench->queue, &bytes),
		     "sizing CLBlast's scratch");
	return bench_buffer(bench, NULL, (int64_t)(bytes / sizeof(float)));
}

void clblast_multiply(const struct clblast *clblast, struct bench *bench,
		      const struct device_product *p, cl_mem scratch)
{
	must_succeed(clblast->gemm(CLBLAST_ROW_MAJOR, CLBLAST_NO_TRANSPOSE, CLBLAST_NO_TRANSPOSE,
				   p->m, p->n, p->k, 1, p->a, p->a_offset, p->k, p->b, p->b_offset,
				   p->n, 0, p->c, p->c_offset, p->n, &bench->queue, NULL, scratch),
		     "CLBlast's gemm");
}
