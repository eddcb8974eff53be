/*
 * clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y [PARAMETERS...]
 *
 * Times a tuned gemm and CLBlast's in turns, on the first OpenCL device, after checking each. Both
 * are timed on the host from enqueue to finish, since CLBlast's launches several kernels.
 *
 * Each PARAMETERS is "Kernel:NAME=VALUE,...;Kernel:...", and adds a copy of CLBlast that uses them.
 */
#include "bench/clblast.h"
#include "bench/meeting.h"
#include "bench/product.h"
#include "core/log.h"

#define WANTED_SECONDS 2

struct race {
	struct bench bench;
	struct meeting meeting;
	struct product on_host;
	struct device_product product;
	cl_kernel kernel;
	size_t global[3], local[3];
};

struct peer {
	struct race *race;
	struct clblast clblast;
	cl_mem scratch;
};

static void run_kernel(void *context)
{
	const struct race *race = context;

	bench_launch(&race->bench, race->kernel, race->global, race->local);
	bench_finish(&race->bench);
}

static void run_peer(void *context)
{
	const struct peer *peer = context;

	clblast_multiply(&peer->clblast, &peer->race->bench, &peer->race->product, peer->scratch);
	bench_finish(&peer->race->bench);
}

static int make_matrices(struct race *race, struct error *err)
{
	struct device_product *p = &race->product;
	int64_t m = (int64_t)p->m, n = (int64_t)p->n, k = (int64_t)p->k;
	struct product *host = &race->on_host;
	struct random random = { 3 };

	*host = (struct product){ .m = m, .n = n, .k = k };
	host->a = random_matrix(m * k, &random);
	host->b = random_matrix(k * n, &random);
	host->c = random_matrix(m * n, &random);
	if (!host->a || !host->b || !host->c)
		return fail_memory(err);
	p->a = bench_buffer(&race->bench, host->a, m * k);
	p->b = bench_buffer(&race->bench, host->b, k * n);
	p->c = bench_buffer(&race->bench, NULL, m * n);
	return 0;
}

static int enter(struct race *race, struct runner runner, struct error *err)
{
	bench_try(&race->bench, runner.run, runner.context, race->product.c, race->on_host.c,
		  race->on_host.m * race->on_host.n);
	if (!product_is_right(&race->on_host))
		return fail(err, ERR_FAILED, "%s computes a wrong product", runner.name);
	race->meeting.runners[race->meeting.count++] = runner;
	return 0;
}

static int enter_peer(struct race *race, char *parameters, struct error *err)
{
	static struct peer peers[MAX_RUNNERS];
	struct peer *peer = &peers[race->meeting.count];

	peer->race = race;
	if (clblast_load(&peer->clblast, &race->bench, parameters, err) < 0)
		return failure(err);
	peer->scratch = clblast_scratch(&peer->clblast, &race->bench, &race->product);
	return enter(race,
		     parameters ? (struct runner){ "CLBlast:tuned", run_peer, peer }
				: (struct runner){ "CLBlast:stock", run_peer, peer },
		     err);
}

static int hold_race(int argc, char **argv, struct error *err)
{
	static struct race race = { .global[2] = 1, .local[2] = 1 };
	struct device_product *p = &race.product;
	size_t *const numbers[] = { NULL,	   &p->m,	    &p->n,	     &p->k,
				    NULL,	   &race.global[0], &race.global[1], &race.local[0],
				    &race.local[1] };
	const int fixed = ARRAY_SIZE(numbers);

	if (argc < fixed || argc - fixed + 2 > MAX_RUNNERS)
		return fail_input(err, "usage: clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y "
				       "LOCAL_X LOCAL_Y [PARAMETERS...]");
	for (int i = 0; i < fixed; i++)
		if (numbers[i])
			*numbers[i] = strtoul(argv[i], NULL, 10);
	if (bench_open(&race.bench, argv[4], err) < 0 || make_matrices(&race, err) < 0)
		return failure(err);
	race.kernel = bench_kernel(&race.bench, "gemm", (cl_mem[]){ p->a, p->b, p->c }, 3);
	if (enter(&race, (struct runner){ "autotuned", run_kernel, &race }, err) < 0)
		return failure(err);
	for (int i = fixed - 1; i < argc; i++)
		if (enter_peer(&race, i < fixed ? NULL : argv[i], err) < 0)
			return failure(err);
	race.meeting.operations = 2 * (double)(p->m * p->n * p->k);
	race.meeting.wanted_seconds = WANTED_SECONDS;
	meeting_hold(&race.meeting);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (hold_race(argc, argv, &err) == 0)
		return 0;
	log_error("%s", err.message);
	return 1;
}
