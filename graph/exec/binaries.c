#include "graph/exec/binaries.h"

#include <pthread.h>

#include "base/cores.h"
#include "base/memory.h"

#define MAX_BUILDERS 64

void binaries_free(struct binaries *binaries)
{
	for (size_t i = 0; i < binaries->count; i++) {
		free((char *)binaries->items[i].build.source);
		free(binaries->items[i].path);
	}
	free(binaries->items);
}

static struct digest key_of(const struct device *device, const struct build *build)
{
	autotext text = { 0 };

	text_printf(&text, PACKAGE_VERSION "\n%s\n%s\n%s\n", device->name, device->target->text,
		    device->driver);
	if (build->options)
		text_add_json(&text, build->options, JSON_COMPACT);
	for (const struct call *call = build->calls; call < build->calls + build->call_count;
	     call++)
		text_printf(&text, "\n%s %zu %zu %zu %zu", call->launch.entry, call->operand_count,
			    call->launch.local[0], call->launch.local[1], call->launch.local[2]);
	text_add(&text, "\n");
	text_add(&text, build->source);
	return digest_of(text.data, text.length);
}

/* With no compiler that is the plain key, which leads to whatever any compiler made of it. */
static struct digest key_with_compiler(const struct runtime *runtime, const struct binary *binary)
{
	autotext text = { 0 };

	if (!*runtime->device->compiler)
		return binary->key;
	text_printf(&text, "%s %s", digest_hex(&binary->key).string, runtime->device->compiler);
	return digest_of(text.data, text.length);
}

size_t binaries_add(struct binaries *binaries, const struct runtime *runtime,
		    const struct build *build, const char *user)
{
	struct binary binary = { .build = *build,
				 .user = user,
				 .key = key_of(runtime->device, build) };

	for (size_t i = 0; i < binaries->count; i++)
		if (digest_equal(&binaries->items[i].key, &binary.key))
			return i;
	binary.build.source = xstrdup(build->source);
	array_grow(&binaries->items, &binaries->capacity, binaries->count, sizeof(binary));
	binaries->items[binaries->count] = binary;
	return binaries->count++;
}

struct builders {
	struct binaries *binaries;
	struct runtime *runtime;
	struct context *context;
	const char *dir;
	atomic_size_t next;
	atomic_int status;
	struct error *err;
};

static int build_one(const struct builders *builders, size_t index, struct error *err)
{
	struct binary *binary = &builders->binaries->items[index];
	autofree char *path = format_string("%s/%zu", builders->dir, index);
	const struct digest key = key_with_compiler(builders->runtime, binary);
	struct build build = binary->build;

	build.path = path;
	if (builders->runtime->backend->build(builders->context, &build, err) < 0)
		return fail_at(err, "cannot build the kernel of node '%s'", binary->user);
	binary->path = kernel_cache_add(&builders->runtime->cache,
					(struct digest[]){ key, binary->key }, 2, path, err);
	return binary->path ? 0 : failure(err);
}

static void *build_some(void *argument)
{
	struct builders *builders = argument;
	struct error err;

	for (size_t index;
	     builders->status == 0 && (index = builders->next++) < builders->binaries->count;)
		if (!builders->binaries->items[index].path &&
		    build_one(builders, index, &err) < 0 &&
		    atomic_exchange(&builders->status, ERR_FAILED) == 0)
			*builders->err = err;
	return NULL;
}

static int build_missing(struct builders *builders, size_t missing, struct error *err)
{
	size_t wanted = builders->runtime->backend->builds_in_parallel
				? MIN(MIN(missing, cores_usable()), MAX_BUILDERS)
				: 1;
	autofree char *dir = kernel_cache_begin_building(&builders->runtime->cache, err);
	pthread_t threads[MAX_BUILDERS];
	size_t started = 0;

	if (!dir)
		return failure(err);
	builders->dir = dir;
	while (started + 1 < wanted &&
	       pthread_create(&threads[started], NULL, build_some, builders) == 0)
		started++;
	build_some(builders);
	while (started > 0)
		pthread_join(threads[--started], NULL);
	kernel_cache_end_building(&builders->runtime->cache, dir);
	builders->runtime->compiled_count += missing;
	return builders->status < 0 ? failure(err) : 0;
}

int binaries_build(struct binaries *binaries, struct runtime *runtime, struct context *context,
		   struct error *err)
{
	struct builders builders = {
		.binaries = binaries, .runtime = runtime, .context = context, .err = err
	};
	size_t missing = 0;

	for (size_t i = 0; i < binaries->count; i++) {
		struct binary *binary = &binaries->items[i];
		const struct digest key = key_with_compiler(runtime, binary);

		if (!binary->path)
			binary->path = kernel_cache_find(&runtime->cache, &key);
		missing += !binary->path;
	}
	if (missing > 0 && build_missing(&builders, missing, err) < 0)
		return failure(err);
	for (size_t i = 0; i < binaries->count; i++)
		free((char *)STEAL(binaries->items[i].build.source));
	return 0;
}
