/*
 * conv-race LAYER OBJECT.so...
 *
 * Times tuned kernels and peers (conv_peer.h) in turns on one core, with warm data, after checking
 * each.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "base/log.h"
#include "bench/kernels/conv_peer.h"
#include "bench/kernels/product.h"

#define WANTED_SECONDS 2

struct kernel {
	const struct layer *layer;
	void (*conv2d)(const float *x, const float *packed, float *y, float *workspace);
	float *packed, *workspace;
};

static void run_kernel(void *context)
{
	const struct kernel *kernel = context;

	kernel->conv2d(kernel->layer->x, kernel->packed, kernel->layer->y, kernel->workspace);
}

static float *allocate(void *object, const char *size_function)
{
	size_t count = ((size_t(*)(void))dlsym(object, size_function))();

	return random_matrix((int64_t)count + 1, &(struct random){ 1 });
}

static int enter_kernel(void *object, const char *path, struct kernel *kernel, struct runner *out)
{
	kernel->conv2d = dlsym(object, "conv2d");
	kernel->packed = allocate(object, "conv2d_packed_size");
	kernel->workspace = allocate(object, "conv2d_workspace_size");
	if (!kernel->packed || !kernel->workspace)
		abort();
	((void (*)(const float *, float *))dlsym(object, "conv2d_pack_weights"))(kernel->layer->w,
										 kernel->packed);
	run_kernel(kernel);
	*out = (struct runner){ .run = run_kernel, .context = kernel };
	snprintf(out->name, sizeof(out->name), "%s", basename(path));
	return 1;
}

static int enter(struct race *race, const struct layer *layer, const char *path, struct error *err)
{
	static struct kernel kernels[MAX_RUNNERS];
	void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
	peer_entry *peer = object ? (peer_entry *)dlsym(object, "peer_enter") : NULL;

	if (!peer && !(object && dlsym(object, "conv2d")))
		return fail(err, ERR_FAILED, "%s", dlerror());
	for (int way = 0, entered = 0; entered >= 0 && (peer || way == 0); way++) {
		struct runner *runner = &race->runners[race->count];

		if (race->count == MAX_RUNNERS)
			return fail_input(err, "too many runners");
		memset(layer->y, 0xff, (size_t)layer->y_count * sizeof(float));
		kernels[race->count].layer = layer;
		entered = peer ? peer(layer, way, runner)
			       : enter_kernel(object, path, &kernels[race->count], runner);
		if (entered > 0 && !after_prefix(runner->name, "ceiling") && !layer_is_right(layer))
			return fail(err, ERR_FAILED, "%s computes a wrong result", runner->name);
		race->count += entered > 0;
	}
	return 0;
}

static int race(int argc, char **argv, struct error *err)
{
	static struct race race = { .wanted_seconds = WANTED_SECONDS };
	static struct layer layer;

	if (argc < LAYER_WORDS + 2)
		return fail_input(err, "usage: conv-race " LAYER_USAGE " OBJECT.so...");
	setenv("OMP_NUM_THREADS", "1", 1);
	stay_on_one_core();
	if (layer_init(&layer, 1, argv + 1, err) < 0)
		return failure(err);
	race.operations = layer_operations(&layer);
	for (int i = LAYER_WORDS + 1; i < argc; i++)
		if (enter(&race, &layer, argv[i], err) < 0)
			return failure(err);
	race_run(&race);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err;

	if (race(argc, argv, &err) == 0)
		return 0;
	log_error("%s", err.message);
	return 1;
}
