/*
 * clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y LOCAL_X LOCAL_Y [PARAMETERS...]
 *
 * Times a tuned gemm and CLBlast's in turns, on the first OpenCL device, after checking each. Both
 * are timed on the host from enqueue to finish, since CLBlast's launches several kernels.
 *
 * Each PARAMETERS is "Kernel:NAME=VALUE,...;Kernel:...", and adds a copy of CLBlast that uses them.
 */
#include "base/log.h"
#include "bench/common/race.h"
#include "bench/kernels/clblast.h"
#include "bench/kernels/product.h"

#define WANTED_SECONDS 2

struct contest {
	struct bench bench;
	struct race race;
	struct product on_host;
	struct device_product product;
	cl_kernel kernel;
	size_t global[3], local[3];
};

struct peer {
	struct contest *contest;
	struct clblast clblast;
	cl_mem scratch;
};

static void run_kernel(void *context)
{
	const struct contest *contest = context;

	bench_launch(&contest->bench, contest->kernel, contest->global, contest->local);
	bench_finish(&contest->bench);
}

static void run_peer(void *context)
{
	const struct peer *peer = context;

	clblast_multiply(&peer->clblast, &peer->contest->bench, &peer->contest->product,
			 peer->scratch);
	bench_finish(&peer->contest->bench);
}

static int make_matrices(struct contest *contest, struct error *err)
{
	struct device_product *p = &contest->product;
	int64_t m = (int64_t)p->m, n = (int64_t)p->n, k = (int64_t)p->k;
	struct product *host = &contest->on_host;
	struct random random = { 3 };

	*host = (struct product){ .m = m, .n = n, .k = k };
	host->a = random_matrix(m * k, &random);
	host->b = random_matrix(k * n, &random);
	host->c = random_matrix(m * n, &random);
	if (!host->a || !host->b || !host->c)
		return fail_memory(err);
	p->a = bench_buffer(&contest->bench, host->a, m * k);
	p->b = bench_buffer(&contest->bench, host->b, k * n);
	p->c = bench_buffer(&contest->bench, NULL, m * n);
	return 0;
}

static int enter(struct contest *contest, struct runner runner, struct error *err)
{
	bench_try(&contest->bench, runner.run, runner.context, contest->product.c,
		  contest->on_host.c, contest->on_host.m * contest->on_host.n);
	if (!product_is_right(&contest->on_host))
		return fail(err, ERR_FAILED, "%s computes a wrong product", runner.name);
	contest->race.runners[contest->race.count++] = runner;
	return 0;
}

static int enter_peer(struct contest *contest, char *parameters, struct error *err)
{
	static struct peer peers[MAX_RUNNERS];
	struct peer *peer = &peers[contest->race.count];

	peer->contest = contest;
	if (clblast_load(&peer->clblast, &contest->bench, parameters, err) < 0)
		return failure(err);
	peer->scratch = clblast_scratch(&peer->clblast, &contest->bench, &contest->product);
	return enter(contest,
		     parameters ? (struct runner){ "CLBlast:tuned", run_peer, peer }
				: (struct runner){ "CLBlast:stock", run_peer, peer },
		     err);
}

static int hold_race(int argc, char **argv, struct error *err)
{
	static struct contest contest = { .global[2] = 1, .local[2] = 1 };
	struct device_product *p = &contest.product;
	size_t *const numbers[] = { NULL,
				    &p->m,
				    &p->n,
				    &p->k,
				    NULL,
				    &contest.global[0],
				    &contest.global[1],
				    &contest.local[0],
				    &contest.local[1] };
	const int fixed = ARRAY_SIZE(numbers);

	if (argc < fixed || argc - fixed + 2 > MAX_RUNNERS)
		return fail_input(err, "usage: clblast-race M N K KERNEL.cl GLOBAL_X GLOBAL_Y "
				       "LOCAL_X LOCAL_Y [PARAMETERS...]");
	for (int i = 0; i < fixed; i++)
		if (numbers[i])
			*numbers[i] = strtoul(argv[i], NULL, 10);
	if (bench_open(&contest.bench, argv[4], err) < 0 || make_matrices(&contest, err) < 0)
		return failure(err);
	contest.kernel = bench_kernel(&contest.bench, "gemm", (cl_mem[]){ p->a, p->b, p->c }, 3);
	if (enter(&contest, (struct runner){ "autotuned", run_kernel, &contest }, err) < 0)
		return failure(err);
	for (int i = fixed - 1; i < argc; i++)
		if (enter_peer(&contest, i < fixed ? NULL : argv[i], err) < 0)
			return failure(err);
	contest.race.operations = 2 * (double)(p->m * p->n * p->k);
	contest.race.wanted_seconds = WANTED_SECONDS;
	race_run(&contest.race);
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
