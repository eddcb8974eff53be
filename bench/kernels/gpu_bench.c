#include "bench/kernels/gpu_bench.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/statistics.h"

#define BALLAST_BYTES ((size_t)256 << 20)
/* What NVIDIA recommends for Hopper. */
#define CUBLAS_WORKSPACE_BYTES ((size_t)32 << 20)
/* A call may wait for the stream in turn, if it queues very many kernels. */
#define LONGEST_WAIT_SECONDS 0.05
#define WARM_CALLS 10
#define COLD_CALLS 3

cudaStream_t stream;
cublasHandle_t cublas;

static cublasHandle_t flusher;
static cudaEvent_t start, stop;
static float *ballast;
static atomic_bool is_queued;

void gpu_give_up(int status, const char *call)
{
	fprintf(stderr, "%s failed with %d\n", call, status);
	exit(1);
}

void *gpu_array(const void *from, size_t bytes)
{
	void *array = NULL;

	MUST(cudaMalloc(&array, MAX(bytes, 1)));
	MUST(from ? cudaMemcpyAsync(array, from, bytes, cudaMemcpyDefault, stream)
		  : cudaMemsetAsync(array, 0xff, bytes, stream));
	MUST(cudaStreamSynchronize(stream));
	return array;
}

void gpu_read(void *to, const void *from, size_t bytes)
{
	MUST(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
	MUST(cudaStreamSynchronize(stream));
}

void gpu_open(void)
{
	MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	MUST(cudaEventCreate(&start));
	MUST(cudaEventCreate(&stop));
	MUST(cublasCreate(&cublas));
	MUST(cublasSetStream(cublas, stream));
	MUST(cublasSetWorkspace(cublas, gpu_array(NULL, CUBLAS_WORKSPACE_BYTES),
				CUBLAS_WORKSPACE_BYTES));
	MUST(cublasCreate(&flusher));
	MUST(cublasSetStream(flusher, stream));
	MUST(cublasSetPointerMode(flusher, CUBLAS_POINTER_MODE_DEVICE));
	ballast = gpu_array(NULL, BALLAST_BYTES + sizeof(float));
}

void gpu_find_function(const char *library, const char *name, void *function_pointer)
{
	void *loaded = dlopen(library, RTLD_NOW), *function = loaded ? dlsym(loaded, name) : NULL;

	if (!function)
		gpu_give_up(1, dlerror());
	memcpy(function_pointer, &function, sizeof(function));
}

static void wait_until_queued(void *unused)
{
	(void)unused;
	for (double since = clock_now(); !is_queued && clock_now() - since < LONGEST_WAIT_SECONDS;)
		;
}

/* The stream stands still until all is queued, so that no library pays for its time on the host. */
static double time_calls(const struct runner *runner, void (*prepare)(const struct runner *runner),
			 int calls)
{
	float milliseconds = 0;

	is_queued = false;
	MUST(cudaLaunchHostFunc(stream, wait_until_queued, NULL));
	prepare(runner);
	MUST(cudaEventRecord(start, stream));
	for (int i = 0; i < calls; i++)
		runner->run(runner->context);
	MUST(cudaEventRecord(stop, stream));
	is_queued = true;
	MUST(cudaEventSynchronize(stop));
	MUST(cudaEventElapsedTime(&milliseconds, start, stop));
	return milliseconds / 1e3 / calls;
}

static void warm_up(const struct runner *runner)
{
	runner->run(runner->context);
}

static void read_ballast(const struct runner *runner)
{
	const int count = BALLAST_BYTES / sizeof(float);

	(void)runner;
	MUST(cublasSasum(flusher, count, ballast, 1, ballast + count));
}

/* The usual way. It leaves L2 full of lines that the timed kernel then has to write back. */
static void write_ballast(const struct runner *runner)
{
	(void)runner;
	MUST(cudaMemsetAsync(ballast, 0x11, BALLAST_BYTES, stream));
}

static double time_flushed(const struct runner *runner, void (*flush)(const struct runner *runner))
{
	double samples[COLD_CALLS];

	for (size_t i = 0; i < COLD_CALLS; i++)
		samples[i] = time_calls(runner, flush, 1);
	return median(samples, COLD_CALLS);
}

static double time_warm(const struct runner *runner)
{
	return time_calls(runner, warm_up, WARM_CALLS);
}

static double time_cold(const struct runner *runner)
{
	return time_flushed(runner, read_ballast);
}

static double time_dirty(const struct runner *runner)
{
	return time_flushed(runner, write_ballast);
}

void gpu_hold(struct race *race)
{
	static const struct {
		const char *name;
		double (*time)(const struct runner *runner);
	} modes[] = { { "warm", time_warm }, { "cold", time_cold }, { "dirty", time_dirty } };

	/* A first launch loads code, for which the stream must be free to run. */
	read_ballast(NULL);
	write_ballast(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		puts(modes[i].name);
		race->take_turn = modes[i].time;
		race_run(race);
	}
}
