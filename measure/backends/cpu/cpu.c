/* The CPU back end: kernels are shared objects, called in this process. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <time.h>

#include "base/memory.h"
#include "measure/backends/cpu/caller.h"
#include "measure/backends/cpu/compile.h"
#include "measure/backends/cpu/describe.h"
#include "measure/backends/cpu/flush.h"
#include "measure/backends/cpu/pool.h"
#include "measure/device/topology.h"

/* Unmapped on both sides of a buffer, so that an overrun past the guard band crashes. */
#define UNMAPPED_BYTES ((size_t)16 << 20)

struct context {
	const char *compiler;
	struct memory *eviction_buffer;
	bool is_for_model;
};

struct memory {
	unsigned char *start; /* NULL if the bytes are another's */
	size_t bytes;
	const void *inner; /* what kernels get */
};

struct program {
	void (*const *entries)(void **arguments);
};

static struct memory *new_memory(unsigned char *start, size_t bytes, const void *inner)
{
	struct memory *memory = xmalloc(sizeof(*memory));

	memory->start = start;
	memory->bytes = bytes;
	memory->inner = inner;
	return memory;
}

static int cpu_allocate(struct context *context, size_t bytes, struct memory **out,
			struct error *err)
{
	unsigned char *map = mmap(NULL, bytes + 2 * UNMAPPED_BYTES, PROT_NONE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED)
		return fail_errno(err, "cannot allocate %zu MiB", bytes >> 20);
	if (mprotect(map + UNMAPPED_BYTES, bytes, PROT_READ | PROT_WRITE) < 0) {
		munmap(map, bytes + 2 * UNMAPPED_BYTES);
		return fail_errno(err, "cannot allocate %zu MiB", bytes >> 20);
	}
	if (context->is_for_model)
		madvise(map + UNMAPPED_BYTES, bytes, MADV_HUGEPAGE);
	*out = new_memory(map + UNMAPPED_BYTES, bytes, map + UNMAPPED_BYTES + GUARD_BYTES);
	return 0;
}

static int cpu_wrap(struct context *context, const void *from, size_t bytes, struct memory **out,
		    struct error *err)
{
	(void)context, (void)err;
	*out = new_memory(NULL, bytes, from);
	return 0;
}

static int cpu_view(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		    struct error *err)
{
	return cpu_wrap(NULL, (const char *)memory->inner + offset, bytes, out, err);
}

static void cpu_release(struct memory *memory)
{
	if (memory->start)
		munmap(memory->start - UNMAPPED_BYTES, memory->bytes + 2 * UNMAPPED_BYTES);
	free(memory);
}

static void cpu_close(struct context *context)
{
	if (context->eviction_buffer)
		cpu_release(context->eviction_buffer);
	pool_stop();
	free(context);
}

static int cpu_open(const struct context_options *options, struct context **out, struct error *err)
{
	autofree struct context *context = xcalloc(1, sizeof(*context));

	context->compiler = options->host_compiler;
	context->is_for_model = options->for_model;
	if (options->for_timing && options->threads > 0)
		topology_pin(options->threads);
	if (options->for_timing && options->cold && streq(flush_method(), FLUSH_BY_EVICTION)) {
		if (cpu_allocate(context, topology_eviction_bytes(), &context->eviction_buffer,
				 err) < 0)
			return failure(err);
		/* Pages never written are all one page of zeros, which evicts nothing. */
		memset(context->eviction_buffer->start, 1, context->eviction_buffer->bytes);
	}
	*out = STEAL(context);
	return 0;
}

static int cpu_build(struct context *context, const struct build *build, struct error *err)
{
	return cpu_compile(context->compiler, build, !context->is_for_model, err);
}

static int cpu_load(struct context *context, const char *path, const struct call *calls,
		    size_t count, struct program **out, struct error *err)
{
	autofree struct program *program = xmalloc(sizeof(*program));
	void *library;

	(void)context, (void)calls, (void)count;
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	program->entries = library ? dlsym(library, CPU_ENTRIES) : NULL;
	if (!program->entries) {
		const char *cause = dlerror();

		if (cause && strstr(cause, "failed to map segment"))
			return fail(err, ERR_FAILED,
				    "cannot load %s; is the scratch directory mounted noexec?",
				    cause);
		return fail(err, ERR_CANDIDATE, "cannot load it: %s",
			    cause ? cause : "it has no entries");
	}
	*out = STEAL(program);
	return 0;
}

/* The library stays: threads that it started may still run in it, and the process ends soon. */
static void cpu_unload(struct program *program)
{
	free(program);
}

static int cpu_fill(struct context *context, struct memory *memory, size_t offset,
		    const struct fill *fill, struct error *err)
{
	const struct fill own = *fill;

	(void)context, (void)err;
	for (fill_word unit = 0; unit < fill_units(own); unit++)
		fill_unit(own, memory->start + offset, unit);
	return 0;
}

static int cpu_set(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		   uint8_t byte, struct error *err)
{
	(void)context, (void)err;
	memset(memory->start + offset, byte, bytes);
	return 0;
}

static int cpu_upload(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		      const void *from, struct error *err)
{
	(void)context, (void)err;
	memcpy(memory->start + offset, from, bytes);
	return 0;
}

static int cpu_download(struct context *context, struct memory *memory, size_t offset, size_t bytes,
			void *to, struct error *err)
{
	(void)context, (void)err;
	memcpy(to, memory->start + offset, bytes);
	return 0;
}

static int cpu_copy(struct context *context, struct memory *to, struct memory *from, size_t offset,
		    size_t bytes, struct error *err)
{
	return cpu_upload(context, to, offset, bytes, from->start + offset, err);
}

static int cpu_flush(struct context *context, const struct call *call, struct error *err)
{
	(void)err;
	if (context->eviction_buffer) {
		flush_by_eviction(context->eviction_buffer->start, context->eviction_buffer->bytes);
		return 0;
	}
	for (size_t i = 0; i < call->operand_count; i++) {
		const struct memory *memory = call->operands[i].memory;

		if (memory)
			flush_lines(memory->start + GUARD_BYTES, memory->bytes - 2 * GUARD_BYTES);
	}
	return 0;
}

static void list_arguments(const struct call *call, void **arguments)
{
	for (size_t i = 0; i < call->operand_count; i++) {
		struct operand *operand = &call->operands[i];

		arguments[i] =
			operand->is_buffer ? (void *)operand->memory->inner : &operand->scalar;
	}
}

static int cpu_start(struct context *context, struct program *program, const struct call *calls,
		     size_t count, struct error *err)
{
	void *arguments[TASK_MAX_ARGS];

	(void)context, (void)err;
	list_arguments(calls, arguments);
	for (size_t i = 0; i < count; i++)
		program->entries[calls[i].index](arguments);
	return 0;
}

static int cpu_finish(struct context *context, struct error *err)
{
	(void)context, (void)err;
	return 0;
}

static int cpu_run(struct context *context, struct program *program, const struct call *calls,
		   size_t count, double *seconds, struct error *err)
{
	void *arguments[TASK_MAX_ARGS];
	struct timespec start, end;

	(void)context, (void)err;
	list_arguments(calls, arguments);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (size_t i = 0; i < count; i++)
		program->entries[calls[i].index](arguments);
	clock_gettime(CLOCK_MONOTONIC, &end);
	*seconds =
		(double)((end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec) /
		1e9;
	return 0;
}

static const char *const exact_options[] = {
	"-O3", "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", NULL,
};

const struct backend cpu_backend = {
	.name = "cpu",
	.survives_fork = true,
	.is_host = true,
	.builds_in_parallel = true,
	.exact_options = exact_options,
	.describe = cpu_describe,
	.open = cpu_open,
	.close = cpu_close,
	.build = cpu_build,
	.load = cpu_load,
	.unload = cpu_unload,
	.allocate = cpu_allocate,
	.view = cpu_view,
	.wrap = cpu_wrap,
	.release = cpu_release,
	.fill = cpu_fill,
	.set = cpu_set,
	.copy = cpu_copy,
	.upload = cpu_upload,
	.download = cpu_download,
	.flush = cpu_flush,
	.run = cpu_run,
	.start = cpu_start,
	.finish = cpu_finish,
};
