/*
 * gemm-race M N K THREADS KERNEL.so... [-- PEER...]
 *
 * Times tuned kernels and vendor libraries in turns, on the same warm data, after checking each.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "bench/common/race.h"
#include "bench/kernels/blas_peer.h"

#define WANTED_SECONDS 5
/* A library's threads spin for a while after a call, and would slow down whoever is next. */
#define THREADS_REST_SECONDS 0.2

static struct product product;
static struct contestant contestants[MAX_RUNNERS];

static void run_kernel(const struct contestant *self, const struct product *p)
{
	((void (*)(const float *, const float *, float *))self->function)(p->a, p->b, p->c);
}

static void run_contestant(void *context)
{
	const struct contestant *contestant = context;

	contestant->run(contestant, &product);
}

static int admit(struct contestant *contestant, struct runner *out, struct error *err)
{
	memset(product.c, 0xff, (size_t)(product.m * product.n) * sizeof(float));
	run_contestant(contestant);
	*out = (struct runner){ .run = run_contestant, .context = contestant };
	memcpy(out->name, contestant->name, sizeof(out->name));
	return product_is_right(&product)
		       ? 0
		       : fail(err, ERR_FAILED, "%s computes a wrong product", contestant->name);
}

static int add_kernel(const char *path, struct contestant *kernel, struct error *err)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	*kernel = (struct contestant){ .run = run_kernel,
				       .function = library ? dlsym(library, "gemm") : NULL };
	snprintf(kernel->name, sizeof(kernel->name), "%s", basename(path));
	return kernel->function ? 1 : fail(err, ERR_FAILED, "%s", dlerror());
}

static int assemble(struct race *race, int argc, char **argv, struct error *err)
{
	struct product *p = &product;
	struct random random = { 3 };
	bool peers = false;
	int64_t threads;

	if (argc < 6 || !parse_integer(argv[1], &p->m) || !parse_integer(argv[2], &p->n) ||
	    !parse_integer(argv[3], &p->k) || !parse_integer(argv[4], &threads))
		return fail_input(err, "usage: gemm-race M N K THREADS KERNEL.so... [-- "
				       "NAME=LIBRARY[,VARIABLE=VALUE]...]");
	race->operations = 2 * (double)(p->m * p->n * p->k);
	race->rest_seconds = threads > 1 ? THREADS_REST_SECONDS : 0;
	setenv("OMP_NUM_THREADS", argv[4], 1);
	if (threads == 1)
		stay_on_one_core();
	p->a = random_matrix(p->m * p->k, &random);
	p->b = random_matrix(p->k * p->n, &random);
	p->c = random_matrix(p->m * p->n, &random);
	if (!p->a || !p->b || !p->c)
		return fail_memory(err);
	for (int i = 5, added = 0; i < argc; i++, race->count += (size_t)added) {
		if (race->count + MAX_WAYS_PER_LIBRARY > MAX_RUNNERS)
			return fail_input(err, "too many contestants");
		peers |= streq(argv[i], "--");
		added = streq(argv[i], "--") ? 0
			: peers ? blas_peer_load(argv[i], p, contestants + race->count, err)
				: add_kernel(argv[i], contestants + race->count, err);
		if (added < 0)
			return added;
	}
	for (size_t i = 0; i < race->count; i++)
		if (admit(&contestants[i], &race->runners[i], err) < 0)
			return failure(err);
	return 0;
}

int main(int argc, char **argv)
{
	static struct race race = { .wanted_seconds = WANTED_SECONDS };
	struct error err;

	if (assemble(&race, argc, argv, &err) < 0) {
		log_error("%s", err.message);
		return 1;
	}
	race_run(&race);
	return 0;
}
