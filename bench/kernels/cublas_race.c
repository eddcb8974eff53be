/* cublas-race M N K DTYPE LIBRARY...: compiled gemms against cuBLAS, in float32 or bfloat16. */
#include <stdio.h>

#include "base/text.h"
#include "bench/kernels/gpu_bench.h"
#include "bench/kernels/product.h"
#include "task/dtype.h"

static struct product product;
static const struct dtype *type;
static void *a, *b, *c;

struct ours {
	cudaError_t (*launch)(const void *a, const void *b, void *c, void *workspace,
			      cudaStream_t stream);
	void *workspace;
};

static void run_ours(void *context)
{
	const struct ours *ours = context;

	MUST(ours->launch(a, b, c, ours->workspace, stream));
}

/* It is column-major, so it gets B and A. In its default mode, float32 stays clear of TF32. */
static void run_cublas(void *context)
{
	cudaDataType kind = type->bits == 32 ? CUDA_R_32F : CUDA_R_16BF;
	int m = (int)product.m, n = (int)product.n, k = (int)product.k;
	const float one = 1, zero = 0;

	(void)context;
	MUST(cublasGemmEx(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, kind, n, a, kind, k,
			  &zero, c, kind, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

/* Values of the type, as floats on the host and as themselves on the device. */
static const float *make_operand(int64_t count, struct random *random, void **on_device)
{
	float *values = random_matrix(count, random);
	autofree void *elements = malloc(dtype_bytes(type, (size_t)count));

	MUST(!values || !elements);
	for (size_t i = 0; i < (size_t)count; i++) {
		uint32_t bits;

		memcpy(&bits, &values[i], sizeof(bits));
		bits >>= 32 - type->bits;
		dtype_store(type, elements, i, bits);
		values[i] = (float)dtype_decode(type, bits);
	}
	*on_device = gpu_array(elements, dtype_bytes(type, (size_t)count));
	return values;
}

static void enter(struct race *race, const char *name, void (*run)(void *), void *context)
{
	size_t count = (size_t)(product.m * product.n), bytes = dtype_bytes(type, count);
	struct runner *runner = &race->runners[race->count++];
	autofree void *elements = malloc(bytes);

	*runner = (struct runner){ .run = run, .context = context };
	snprintf(runner->name, sizeof(runner->name), "%s", name);
	MUST(cudaMemsetAsync(c, 0xff, bytes, stream));
	run(context);
	gpu_read(elements, c, bytes);
	for (size_t i = 0; i < count; i++)
		product.c[i] = (float)dtype_decode(type, dtype_load(type, elements, i));
	if (!product_is_right(&product))
		gpu_give_up(1, format_string("the check of %s", name));
}

int main(int argc, char **argv)
{
	static struct race race = { .wanted_seconds = 0.1 };
	static struct ours ours[MAX_RUNNERS];
	struct random random = { 1 };
	struct error err;

	if (argc < 6 || argc > MAX_RUNNERS || !parse_integer(argv[1], &product.m) ||
	    !parse_integer(argv[2], &product.n) || !parse_integer(argv[3], &product.k) ||
	    !(streq(argv[4], "float32") || streq(argv[4], "bfloat16"))) {
		fputs("usage: cublas-race M N K float32|bfloat16 LIBRARY...\n", stderr);
		return 2;
	}
	type = dtype_find(argv[4], &err);
	gpu_open();
	product.a = make_operand(product.m * product.k, &random, &a);
	product.b = make_operand(product.k * product.n, &random, &b);
	product.c = (float *)make_operand(product.m * product.n, &random, &c);
	product.rounding = type->bits == 16 ? 0x1p-7 : 0;
	race.operations = 2 * (double)product.m * (double)product.n * (double)product.k;
	for (int i = 5; i < argc; i++) {
		size_t (*workspace_bytes)(void);

		gpu_find_function(argv[i], "gemm_workspace_bytes", &workspace_bytes);
		gpu_find_function(argv[i], "gemm_launch", &ours[i].launch);
		ours[i].workspace = gpu_array(NULL, workspace_bytes());
		enter(&race, basename(argv[i]), run_ours, &ours[i]);
	}
	enter(&race, "peer:cuBLAS", run_cublas, NULL);
	gpu_hold(&race);
	return 0;
}
