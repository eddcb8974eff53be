/*
 * clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y [PARAMETERS...]
 *
 * Times a tuned gemm and CLBlast's in turns, on the first OpenCL device, after checking each. Both
 * are timed on the host from enqueue to finish, since CLBlast's launches several kernels.
 *
 * Each PARAMETERS is "Kernel:NAME=VALUE,...;Kernel:...", and adds a copy of CLBlast that uses them.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

#include "bench/product.h"
#include "core/clock.h"
#include "core/file.h"
#include "core/log.h"
#include "core/random.h"
#include "core/statistics.h"

#define ROUNDS 31
#define MAX_CONTESTANTS 8
#define MAX_PARAMETERS 32

enum {
	CLBLAST_ROW_MAJOR = 101,
	CLBLAST_NO_TRANSPOSE = 111,
	CLBLAST_SINGLE = 32,
};

typedef int clblast_gemm(int, int, int, size_t, size_t, size_t, float, cl_mem, size_t, size_t,
			 cl_mem, size_t, size_t, float, cl_mem, size_t, size_t, cl_command_queue *,
			 cl_event *);
typedef int clblast_override(cl_device_id, const char *, int, size_t, const char **,
			     const size_t *);

struct meeting {
	size_t m, n, k, global[3], local[3];
	float *host[3];
	cl_mem buffers[3];
	cl_device_id device;
	cl_context context;
	cl_command_queue queue;
	cl_kernel kernel;
	clblast_gemm *peers[MAX_CONTESTANTS]; /* NULL for ours, which is first */
	size_t count;
};

static double run(struct meeting *t, size_t who)
{
	double start = clock_now();
	int code = t->peers[who] ? t->peers[who](CLBLAST_ROW_MAJOR, CLBLAST_NO_TRANSPOSE,
						 CLBLAST_NO_TRANSPOSE, t->m, t->n, t->k, 1,
						 t->buffers[0], 0, t->k, t->buffers[1], 0, t->n, 0,
						 t->buffers[2], 0, t->n, &t->queue, NULL)
				 : clEnqueueNDRangeKernel(t->queue, t->kernel, 3, NULL, t->global,
							  t->local, 0, NULL, NULL);

	return code == 0 && clFinish(t->queue) == CL_SUCCESS ? clock_now() - start : NAN;
}

static bool is_right(struct meeting *t, size_t who)
{
	size_t bytes = t->m * t->n * sizeof(float);

	memset(t->host[2], 0, bytes);
	return clEnqueueWriteBuffer(t->queue, t->buffers[2], CL_TRUE, 0, bytes, t->host[2], 0, NULL,
				    NULL) == CL_SUCCESS &&
	       !isnan(run(t, who)) &&
	       clEnqueueReadBuffer(t->queue, t->buffers[2], CL_TRUE, 0, bytes, t->host[2], 0, NULL,
				   NULL) == CL_SUCCESS &&
	       product_is_right(&(struct product){ (int64_t)t->m, (int64_t)t->n, (int64_t)t->k,
						   t->host[0], t->host[1], t->host[2] });
}

static int open_device(struct meeting *t, const char *path, struct error *err)
{
	const size_t counts[] = { t->m * t->k, t->k * t->n, t->m * t->n };
	struct random random = { 3 };
	autotext source = { 0 };
	cl_platform_id platform;
	cl_program program;

	if (file_read(path, SIZE_MAX, &source, err) < 0)
		return failure(err);
	if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &t->device, NULL) != CL_SUCCESS)
		return fail(err, ERR_FAILED, "there is no OpenCL device");
	t->context = clCreateContext(NULL, 1, &t->device, NULL, NULL, NULL);
	t->queue = clCreateCommandQueue(t->context, t->device, 0, NULL);
	program = clCreateProgramWithSource(t->context, 1, &(const char *){ source.data }, NULL,
					    NULL);
	if (clBuildProgram(program, 1, &t->device, "", NULL, NULL) != CL_SUCCESS)
		return fail(err, ERR_FAILED, "%s does not build", path);
	t->kernel = clCreateKernel(program, "gemm", NULL);
	for (cl_uint i = 0; i < 3; i++) {
		t->host[i] = random_matrix((int64_t)counts[i], &random);
		if (!t->host[i])
			return fail_memory(err);
		t->buffers[i] = clCreateBuffer(t->context, CL_MEM_COPY_HOST_PTR,
					       counts[i] * sizeof(float), t->host[i], NULL);
		clSetKernelArg(t->kernel, i, sizeof(cl_mem), &t->buffers[i]);
	}
	return 0;
}

static int override(struct meeting *t, void *library, char *spec, struct error *err)
{
	const char *kernel = strsep(&spec, ":"), *names[MAX_PARAMETERS];
	size_t values[MAX_PARAMETERS], count = 0;
	int code;

	for (char *pair; count < MAX_PARAMETERS && (pair = strsep(&spec, ",")); count++) {
		names[count] = strsep(&pair, "=");
		values[count] = pair ? strtoul(pair, NULL, 10) : 0;
	}
	code = ((clblast_override *)dlsym(library, "CLBlastOverrideParameters"))(
		t->device, kernel, CLBLAST_SINGLE, count, names, values);
	return code == 0 ? 0
			 : fail(err, ERR_FAILED, "CLBlast refuses the parameters of %s: %d", kernel,
				code);
}

static int add_peer(struct meeting *t, char *specs, struct error *err)
{
	void *library;

	if (library_load_copy("libclblast.so.1", &library, err) < 0)
		return failure(err);
	for (char *spec; (spec = strsep(&specs, ";"));)
		if (*spec && override(t, library, spec, err) < 0)
			return failure(err);
	t->peers[t->count++] = (clblast_gemm *)dlsym(library, "CLBlastSgemm");
	return 0;
}

static void race(struct meeting *t)
{
	static double seconds[MAX_CONTESTANTS][ROUNDS], ratios[MAX_CONTESTANTS][ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < t->count; i++) {
			size_t who = (i + round) % t->count;

			run(t, who);
			seconds[who][round] = run(t, who);
		}
		for (size_t who = 0; who < t->count; who++)
			ratios[who][round] = seconds[who][round] / seconds[0][round];
	}
	for (size_t who = 0; who < t->count; who++)
		printf("%-16s %6.1f GFLOP/s, ours is %.2fx\n",
		       who == 0	  ? "autotuned"
		       : who == 1 ? "CLBlast, stock"
				  : "CLBlast, tuned",
		       2e-9 * (double)(t->m * t->n * t->k) / median(seconds[who], ROUNDS),
		       median(ratios[who], ROUNDS));
}

static int hold_meeting(int argc, char **argv, struct error *err)
{
	struct meeting t = { .global[2] = 1, .local[2] = 1, .count = 1 };
	size_t *const numbers[] = { NULL,	  &t.m,		&t.n,	     &t.k,	 NULL,
				    &t.global[0], &t.global[1], &t.local[0], &t.local[1] };
	const int fixed = ARRAY_SIZE(numbers);

	if (argc < fixed || argc - fixed + 2 > MAX_CONTESTANTS)
		return fail_input(err, "usage: clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y "
				       "LOCAL_X LOCAL_Y [PARAMETERS...]");
	for (int i = 0; i < fixed; i++)
		if (numbers[i])
			*numbers[i] = strtoul(argv[i], NULL, 10);
	if (open_device(&t, argv[4], err) < 0)
		return failure(err);
	for (int i = fixed - 1; i < argc; i++)
		if (add_peer(&t, i < fixed ? NULL : argv[i], err) < 0)
			return failure(err);
	for (size_t who = 0; who < t.count; who++)
		if (!is_right(&t, who))
			return fail(err, ERR_FAILED,
				    "contestant %zu fails, or computes a wrong product", who);
	race(&t);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (hold_meeting(argc, argv, &err) == 0)
		return 0;
	log_error("%s", err.message);
	return 1;
}
