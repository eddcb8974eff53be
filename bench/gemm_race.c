/*
 * gemm-race M N K THREADS KERNEL.so... [-- PEER...]
 *
 * Times tuned kernels and vendor libraries in turns, on the same warm data, after checking each.
 * Prints a line for each: its name, its GFLOP/s, and the first kernel's speed over its speed.
 * It shares no measuring code with the tuner.
 */
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>

#include "bench/blas_peer.h"
#include "core/clock.h"
#include "core/log.h"
#include "core/random.h"
#include "core/statistics.h"
#include "core/text.h"

#define MAX_CONTESTANTS 40
#define MIN_ROUNDS 21
#define MAX_ROUNDS 1001
#define WANTED_SECONDS 5
#define TURN_SECONDS 0.002
#define MAX_CALLS 200
/* A library's threads spin for a while after a call, and would slow down whoever is next. */
#define THREADS_REST_SECONDS 0.2

struct meeting {
	struct product product;
	int threads;
	struct contestant contestants[MAX_CONTESTANTS];
	size_t count, rounds;
	double seconds[MAX_CONTESTANTS][MAX_ROUNDS];
};

static void run_kernel(const struct contestant *self, const struct product *p)
{
	((void (*)(const float *, const float *, float *))self->function)(p->a, p->b, p->c);
}

static bool is_right(const struct contestant *contestant, const struct product *p)
{
	memset(p->c, 0xff, (size_t)(p->m * p->n) * sizeof(float));
	contestant->run(contestant, p);
	return product_is_right(p);
}

static double take_turn(const struct meeting *meeting, const struct contestant *contestant)
{
	double samples[MAX_CALLS], start;
	size_t count = 0;

	if (meeting->threads > 1)
		clock_sleep(THREADS_REST_SECONDS);
	for (int i = 0; i < 2; i++)
		contestant->run(contestant, &meeting->product);
	for (start = clock_now();
	     count == 0 || (count < MAX_CALLS && clock_now() - start < TURN_SECONDS);) {
		double before = clock_now();

		contestant->run(contestant, &meeting->product);
		samples[count++] = clock_now() - before;
	}
	return median(samples, count);
}

static void hold_rounds(struct meeting *meeting)
{
	size_t order[MAX_CONTESTANTS] = { 0 };
	struct random random = { 2 };
	double start = clock_now();

	for (; meeting->rounds < MIN_ROUNDS ||
	       (meeting->rounds < MAX_ROUNDS && clock_now() - start < WANTED_SECONDS);
	     meeting->rounds++) {
		for (size_t i = 0; i < meeting->count; i++) {
			size_t other = random_below(&random, i + 1);

			order[i] = i;
			order[i] = order[other];
			order[other] = i;
		}
		for (size_t i = 0; i < meeting->count; i++)
			meeting->seconds[order[i]][meeting->rounds] =
				take_turn(meeting, &meeting->contestants[order[i]]);
	}
}

static void report(const struct meeting *meeting)
{
	const struct product *p = &meeting->product;

	for (size_t i = 0; i < meeting->count; i++) {
		double ratios[MAX_ROUNDS], seconds[MAX_ROUNDS];

		for (size_t round = 0; round < meeting->rounds; round++) {
			seconds[round] = meeting->seconds[i][round];
			ratios[round] = seconds[round] / meeting->seconds[0][round];
		}
		printf("%s %.1f %.4f\n", meeting->contestants[i].name,
		       2e-9 * (double)(p->m * p->n * p->k) / median(seconds, meeting->rounds),
		       median(ratios, meeting->rounds));
	}
}

static int add_kernel(struct meeting *meeting, const char *path, struct error *err)
{
	struct contestant *kernel = &meeting->contestants[meeting->count];
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	*kernel = (struct contestant){ .run = run_kernel,
				       .function = library ? dlsym(library, "gemm") : NULL };
	snprintf(kernel->name, sizeof(kernel->name), "%s", basename(path));
	return kernel->function ? 1 : fail(err, ERR_FAILED, "%s", dlerror());
}

static void stay_on_one_core(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static int assemble(struct meeting *meeting, int argc, char **argv, struct error *err)
{
	struct product *p = &meeting->product;
	struct random random = { 3 };
	bool peers = false;
	int64_t threads;

	if (argc < 6 || !parse_integer(argv[1], &p->m) || !parse_integer(argv[2], &p->n) ||
	    !parse_integer(argv[3], &p->k) || !parse_integer(argv[4], &threads))
		return fail_input(err, "usage: gemm-race M N K THREADS KERNEL.so... [-- "
				       "NAME=LIBRARY[,VARIABLE=VALUE]...]");
	meeting->threads = (int)threads;
	setenv("OMP_NUM_THREADS", argv[4], 1);
	if (threads == 1)
		stay_on_one_core();
	p->a = random_matrix(p->m * p->k, &random);
	p->b = random_matrix(p->k * p->n, &random);
	p->c = random_matrix(p->m * p->n, &random);
	if (!p->a || !p->b || !p->c)
		return fail_memory(err);
	for (int i = 5, added = 0; i < argc; i++, meeting->count += (size_t)added) {
		if (meeting->count + MAX_WAYS_PER_LIBRARY > MAX_CONTESTANTS)
			return fail_input(err, "too many contestants");
		peers |= streq(argv[i], "--");
		added = streq(argv[i], "--") ? 0
			: peers ? blas_peer_load(argv[i], p, meeting->contestants + meeting->count,
						 err)
				: add_kernel(meeting, argv[i], err);
		if (added < 0)
			return added;
	}
	for (size_t i = 0; i < meeting->count; i++)
		if (!is_right(&meeting->contestants[i], p))
			return fail(err, ERR_FAILED, "%s computes a wrong product",
				    meeting->contestants[i].name);
	return 0;
}

int main(int argc, char **argv)
{
	static struct meeting meeting;
	struct error err;

	if (assemble(&meeting, argc, argv, &err) < 0) {
		log_error("%s", err.message);
		return 1;
	}
	hold_rounds(&meeting);
	report(&meeting);
	return 0;
}
