/* The prototypes are spelt out here, since they must fit more than one version of each library. */
#include "bench/kernels/blas_peer.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/text.h"

enum {
	CBLAS_ROW_MAJOR = 101,
	CBLAS_NO_TRANS = 111,
	CBLAS_TRANS = 112,
	BLIS_TRANSPOSE = 8,
	DNNL_CPU = 1,
	DNNL_IN_ORDER = 1,
	DNNL_F32 = 3,
	DNNL_ARG_SRC = 1,
	DNNL_ARG_DST = 17,
	DNNL_ARG_WEIGHTS = 33,
	DNNL_DESCRIPTOR_BYTES = 8192,
};

/* All the arguments are integers and pointers, which go the same way to a variadic function. */
#define CALL(library, name, ...) ((int (*)(void *, ...))dlsym(library, name))(__VA_ARGS__)

static const float one = 1, zero = 0;

static void run_cblas_gemm(const struct contestant *self, const struct product *p)
{
	void (*gemm)(int, int, int, int, int, int, float, const float *, int, const float *, int,
		     float, float *, int) = self->function;

	gemm(CBLAS_ROW_MAJOR, CBLAS_NO_TRANS, CBLAS_NO_TRANS, (int)p->m, (int)p->n, (int)p->k, 1,
	     p->a, (int)p->k, p->b, (int)p->n, 0, p->c, (int)p->n);
}

static void run_cblas_gemv(const struct contestant *self, const struct product *p)
{
	void (*gemv)(int, int, int, int, float, const float *, int, const float *, int, float,
		     float *, int) = self->function;

	if (p->m == 1)
		gemv(CBLAS_ROW_MAJOR, CBLAS_TRANS, (int)p->k, (int)p->n, 1, p->b, (int)p->n, p->a,
		     1, 0, p->c, 1);
	else
		gemv(CBLAS_ROW_MAJOR, CBLAS_NO_TRANS, (int)p->m, (int)p->k, 1, p->a, (int)p->k,
		     p->b, 1, 0, p->c, 1);
}

static void run_blis_gemm(const struct contestant *self, const struct product *p)
{
	void (*gemm)(int, int, int64_t, int64_t, int64_t, const float *, const float *, int64_t,
		     int64_t, const float *, int64_t, int64_t, const float *, float *, int64_t,
		     int64_t) = self->function;

	gemm(0, 0, p->m, p->n, p->k, &one, p->a, p->k, 1, p->b, p->n, 1, &zero, p->c, p->n, 1);
}

static void run_blis_gemv(const struct contestant *self, const struct product *p)
{
	void (*gemv)(int, int, int64_t, int64_t, const float *, const float *, int64_t, int64_t,
		     const float *, int64_t, const float *, float *, int64_t) = self->function;

	if (p->m == 1)
		gemv(BLIS_TRANSPOSE, 0, p->k, p->n, &one, p->b, p->n, 1, p->a, 1, &zero, p->c, 1);
	else
		gemv(0, 0, p->m, p->k, &one, p->a, p->k, 1, p->b, 1, &zero, p->c, 1);
}

static void run_dnnl_gemm(const struct contestant *self, const struct product *p)
{
	int (*gemm)(char, char, int64_t, int64_t, int64_t, float, const float *, int64_t,
		    const float *, int64_t, float, float *, int64_t) = self->function;

	gemm('N', 'N', p->m, p->n, p->k, 1, p->a, p->k, p->b, p->n, 0, p->c, p->n);
}

static void run_dnnl_matmul(const struct contestant *self, const struct product *p)
{
	int (*execute)(void *, void *, int, const void *) = self->function;
	const struct {
		int role;
		void *memory;
	} arguments[] = { { DNNL_ARG_SRC, self->state[0] },
			  { DNNL_ARG_WEIGHTS, self->state[1] },
			  { DNNL_ARG_DST, self->state[2] } };

	(void)p;
	execute(self->state[3], self->state[4], ARRAY_SIZE(arguments), arguments);
}

/* The primitive is made beforehand, as its users do. Version 3 made the descriptors opaque. */
static bool prepare_dnnl_matmul(void *library, const struct product *p, struct contestant *out)
{
	static int64_t old_descriptors[4][DNNL_DESCRIPTOR_BYTES / sizeof(int64_t)];
	const int64_t sizes[3][2] = { { p->m, p->k }, { p->k, p->n }, { p->m, p->n } };
	const void *data[3] = { p->a, p->b, p->c };
	bool is_old = dlsym(library, "dnnl_matmul_desc_init");
	void *engine, *plan = NULL, *layouts[3];
	int code = CALL(library, "dnnl_engine_create", &engine, DNNL_CPU, (size_t)0);

	for (size_t i = 0; i < 3; i++) {
		const int64_t strides[] = { sizes[i][1], 1 };

		layouts[i] = old_descriptors[i];
		code |= is_old ? CALL(library, "dnnl_memory_desc_init_by_strides", layouts[i], 2,
				      sizes[i], DNNL_F32, strides)
			       : CALL(library, "dnnl_memory_desc_create_with_strides", &layouts[i],
				      2, sizes[i], DNNL_F32, strides);
		code |= CALL(library, "dnnl_memory_create", &out->state[i], layouts[i], engine,
			     data[i]);
	}
	if (is_old) {
		code |= CALL(library, "dnnl_matmul_desc_init", old_descriptors[3], layouts[0],
			     layouts[1], NULL, layouts[2]);
		code |= CALL(library, "dnnl_primitive_desc_create", &plan, old_descriptors[3], NULL,
			     engine, NULL);
	} else {
		code |= CALL(library, "dnnl_matmul_primitive_desc_create", &plan, engine,
			     layouts[0], layouts[1], NULL, layouts[2], NULL);
	}
	return code == 0 && CALL(library, "dnnl_primitive_create", &out->state[3], plan) == 0 &&
	       CALL(library, "dnnl_stream_create", &out->state[4], engine, DNNL_IN_ORDER) == 0;
}

static const struct way {
	const char *symbol;
	void (*run)(const struct contestant *self, const struct product *product);
	bool needs_vector;
} ways[] = {
	{ "bli_sgemm", run_blis_gemm, false },
	{ "bli_sgemv", run_blis_gemv, true },
	{ "cblas_sgemm", run_cblas_gemm, false },
	{ "cblas_sgemv", run_cblas_gemv, true },
	{ "dnnl_sgemm", run_dnnl_gemm, false },
	{ "dnnl_primitive_execute", run_dnnl_matmul, false },
};

int blas_peer_load(const char *spec, const struct product *product, struct contestant *out,
		   struct error *err)
{
	autofree char *words = strdup(spec);
	char *rest = words;
	const char *name = strsep(&rest, "="), *path = strsep(&rest, ","),
		   *variable = strsep(&rest, "=");
	void *library;
	int count = 0;

	if (!path || (variable && !rest))
		return fail_input(err, "'%s' is not NAME=PATH[,VARIABLE=VALUE]", spec);
	if (variable)
		setenv(variable, rest, 1);
	if (library_load_copy(path, &library, err) < 0)
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(ways) && count < MAX_WAYS_PER_LIBRARY; i++) {
		struct contestant *way = &out[count];

		*way = (struct contestant){ .run = ways[i].run,
					    .function = dlsym(library, ways[i].symbol) };
		if (!way->function || (ways[i].needs_vector && product->m > 1 && product->n > 1) ||
		    (after_prefix(ways[i].symbol, "cblas") && dlsym(library, "bli_sgemm")))
			continue;
		if (way->run == run_dnnl_matmul && !prepare_dnnl_matmul(library, product, way))
			return fail(err, ERR_FAILED, "%s cannot make a matmul primitive", name);
		snprintf(way->name, sizeof(way->name), "%s/%s", name,
			 way->run == run_dnnl_matmul ? "matmul" : strchr(ways[i].symbol, '_') + 2);
		way->run(way, product);
		count++;
	}
	if (variable)
		unsetenv(variable);
	return count > 0 ? count : fail(err, ERR_FAILED, "%s has no GEMM that we know", path);
}
