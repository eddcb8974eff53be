/*
 * clblast-conv-race LAYER KERNEL.cl LAUNCHES.so [PARAMETERS]
 *
 * Times a conv2d and CLBlast's ways in turns, on the first OpenCL device, after checking each. All
 * are timed on the host from enqueue to finish, with their data on the device in their own layouts.
 * PARAMETERS, as clblast_load() takes them, add a way that uses them.
 */
#include <dlfcn.h>

#include "base/log.h"
#include "bench/common/race.h"
#include "bench/kernels/clblast.h"
#include "bench/kernels/conv_launches.h"
#include "bench/kernels/layer.h"

#define WANTED_SECONDS 0.5
#define LEAST_ROUNDS 5

struct contest {
	struct bench bench;
	struct race race;
	struct layer layer;
	float *planes; /* room for x or y, with the channels outermost */
	cl_mem weights, y;
};

struct ours {
	const struct bench *bench;
	const struct conv_launches *launches;
	cl_kernel kernels[MAX_LAUNCHES];
};

/* CLBlast knows no groups, so it is called for each. The sizes here are those of one. */
struct peer {
	struct contest *contest;
	struct clblast clblast;
	size_t groups, channels, size, filter, pad, stride;
	struct device_product product; /* of the weights and the columns */
	cl_mem x, scratch;
};

#define GEOMETRY(p)                                                                        \
	(p)->channels, (p)->size, (p)->size, (p)->filter, (p)->filter, (p)->pad, (p)->pad, \
		(p)->stride, (p)->stride, 1, 1

static void run_ours(void *context)
{
	const struct ours *ours = context;
	const struct conv_launch *timed = ours->launches->timed;

	for (size_t i = 0; i < MAX_LAUNCHES && timed[i].kernel; i++)
		bench_launch(ours->bench, ours->kernels[i], timed[i].global, timed[i].local);
	bench_finish(ours->bench);
}

static size_t x_offset(const struct peer *peer, size_t group)
{
	return group * peer->channels * peer->size * peer->size;
}

/* With a 1x1 filter and no stride, x is its own matrix of columns. */
static bool needs_im2col(const struct peer *peer)
{
	return peer->filter > 1 || peer->stride > 1;
}

static struct device_product product_of(const struct peer *peer, size_t group)
{
	struct device_product product = peer->product;

	product.a_offset = group * product.m * product.k;
	product.b_offset = needs_im2col(peer) ? 0 : x_offset(peer, group);
	product.c_offset = group * product.m * product.n;
	return product;
}

static void run_convgemm(void *context)
{
	const struct peer *peer = context;
	struct bench *bench = &peer->contest->bench;

	for (size_t group = 0; group < peer->groups; group++) {
		struct device_product p = product_of(peer, group);

		must_succeed(peer->clblast.convgemm(CLBLAST_CROSS_CORRELATION, GEOMETRY(peer), p.m,
						    1, peer->x, x_offset(peer, group), p.a,
						    p.a_offset, p.c, p.c_offset, &bench->queue,
						    NULL),
			     "CLBlast's convgemm");
	}
	bench_finish(bench);
}

static void run_gemm(void *context)
{
	const struct peer *peer = context;
	struct bench *bench = &peer->contest->bench;

	for (size_t group = 0; group < peer->groups; group++) {
		struct device_product p = product_of(peer, group);

		if (needs_im2col(peer))
			must_succeed(peer->clblast.im2col(CLBLAST_CROSS_CORRELATION, GEOMETRY(peer),
							  peer->x, x_offset(peer, group), p.b, 0,
							  &bench->queue, NULL),
				     "CLBlast's im2col");
		clblast_multiply(&peer->clblast, bench, &p, peer->scratch);
	}
	bench_finish(bench);
}

static void transpose(const float *from, int64_t rows, int64_t columns, float *to)
{
	for (int64_t at = 0; at < rows * columns; at++)
		to[at % columns * rows + at / columns] = from[at];
}

static int enter(struct contest *contest, struct runner runner, bool writes_planes,
		 struct error *err)
{
	const struct layer *layer = &contest->layer;

	bench_try(&contest->bench, runner.run, runner.context, contest->y,
		  writes_planes ? contest->planes : layer->y, layer->y_count);
	if (writes_planes)
		transpose(contest->planes, layer->filters, layer->out_size * layer->out_size,
			  layer->y);
	if (!layer_is_right(layer))
		return fail(err, ERR_FAILED, "%s computes a wrong result", runner.name);
	contest->race.runners[contest->race.count++] = runner;
	return 0;
}

static int enter_ours(struct contest *contest, const char *path, struct error *err)
{
	static struct ours ours;
	void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	const struct conv_launches *launches = object ? dlsym(object, "conv_launches") : NULL;
	const struct bench *bench = &contest->bench;
	cl_mem x, packed, workspace;

	if (!launches)
		return fail(err, ERR_FAILED, "%s", dlerror());
	ours = (struct ours){ .bench = bench, .launches = launches };
	x = bench_buffer(bench, contest->layer.x, contest->layer.x_count);
	packed = bench_buffer(bench, NULL, launches->packed_size);
	workspace = bench_buffer(bench, NULL, launches->workspace_size);
	bench_launch(bench,
		     bench_kernel(bench, launches->packing.kernel,
				  (cl_mem[]){ contest->weights, packed }, 2),
		     launches->packing.global, launches->packing.local);
	for (size_t i = 0; i < MAX_LAUNCHES && launches->timed[i].kernel; i++)
		ours.kernels[i] = bench_kernel(bench, launches->timed[i].kernel,
					       (cl_mem[]){ x, packed, contest->y, workspace }, 4);
	return enter(contest, (struct runner){ "autotuned", run_ours, &ours }, false, err);
}

static int load_peer(struct peer *peer, struct contest *contest, char *parameters,
		     struct error *err)
{
	const struct layer *layer = &contest->layer;
	struct device_product *product = &peer->product, last;

	*peer = (struct peer){ .contest = contest,
			       .groups = (size_t)layer->groups,
			       .channels = (size_t)(layer->channels / layer->groups),
			       .size = (size_t)layer->size,
			       .filter = (size_t)layer->filter,
			       .pad = (size_t)layer->pad,
			       .stride = (size_t)layer->stride };
	if (clblast_load(&peer->clblast, &contest->bench, parameters, err) < 0)
		return failure(err);
	transpose(layer->x, layer->size * layer->size, layer->channels, contest->planes);
	peer->x = bench_buffer(&contest->bench, contest->planes, layer->x_count);
	*product = (struct device_product){ .m = (size_t)(layer->filters / layer->groups),
					    .n = (size_t)(layer->out_size * layer->out_size),
					    .k = (size_t)(layer->w_count / layer->filters),
					    .a = contest->weights,
					    .b = peer->x,
					    .c = contest->y };
	if (needs_im2col(peer))
		product->b =
			bench_buffer(&contest->bench, NULL, (int64_t)(product->k * product->n));
	last = product_of(peer, peer->groups - 1);
	peer->scratch = clblast_scratch(&peer->clblast, &contest->bench, &last);
	return 0;
}

/* CLBlast has two kernels for a product, and its own choice between them is not always the best. */
static int enter_peers(struct contest *contest, char *parameters, struct error *err)
{
	static struct peer direct, indirect, tuned;
	char never[] = "GemmRoutine:XGEMM_MIN_INDIRECT_SIZE=65536",
	     always[] = "GemmRoutine:XGEMM_MIN_INDIRECT_SIZE=0";
	const struct runner runners[] = {
		{ "CLBlast:convgemm", run_convgemm, &direct },
		{ "CLBlast:direct-gemm", run_gemm, &direct },
		{ "CLBlast:indirect-gemm", run_gemm, &indirect },
		{ "CLBlast:tuned-gemm", run_gemm, &tuned },
	};

	if (load_peer(&direct, contest, never, err) < 0 ||
	    load_peer(&indirect, contest, always, err) < 0 ||
	    (parameters && load_peer(&tuned, contest, parameters, err) < 0))
		return failure(err);
	for (size_t i = 0; i < ARRAY_SIZE(runners) - !parameters; i++)
		if (enter(contest, runners[i], true, err) < 0)
			return failure(err);
	return 0;
}

static int hold_race(int argc, char **argv, struct error *err)
{
	static struct contest contest = { .race = { .wanted_seconds = WANTED_SECONDS,
						    .least_rounds = LEAST_ROUNDS } };
	const struct layer *layer = &contest.layer;

	if (argc != LAYER_WORDS + 3 && argc != LAYER_WORDS + 4)
		return fail_input(err, "usage: clblast-conv-race " LAYER_USAGE
				       " KERNEL.cl LAUNCHES.so [PARAMETERS]");
	if (layer_init(&contest.layer, 1, argv + 1, err) < 0 ||
	    bench_open(&contest.bench, argv[LAYER_WORDS + 1], err) < 0)
		return failure(err);
	contest.planes = calloc((size_t)MAX(layer->x_count, layer->y_count), sizeof(float));
	if (!contest.planes)
		return fail_memory(err);
	contest.weights = bench_buffer(&contest.bench, layer->w, layer->w_count);
	contest.y = bench_buffer(&contest.bench, NULL, layer->y_count);
	if (enter_ours(&contest, argv[LAYER_WORDS + 2], err) < 0 ||
	    enter_peers(&contest, argv[LAYER_WORDS + 3], err) < 0)
		return failure(err);
	contest.race.operations = layer_operations(layer);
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
