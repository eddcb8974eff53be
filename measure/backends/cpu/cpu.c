/* The CPU back end: kernels are shared objects, called in this process. */
#include <alloca.h>
#include <dlfcn.h>
#include <fenv.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/cpu/caller.h"
#include "measure/backends/cpu/compile.h"
#include "measure/backends/cpu/describe.h"
#include "measure/backends/cpu/flush.h"
#include "measure/backends/cpu/layout.h"
#include "measure/backends/cpu/pool.h"
#include "measure/backends/cpu/threads.h"
#include "measure/device/topology.h"

/* Copies of a library stay loaded, with all that they took. This much is tolerated. */
#define MOST_GROWTH_KIB (256L << 10)

/* What a process holds, which copies of a kernel may add to. */
struct footprint {
	long resident_kib;
	size_t threads;
};

struct context {
	const char *compiler;
	struct memory *eviction_buffer;
	bool is_for_model, is_for_timing;
	struct pinning pinning;
	struct padding padding;
	size_t stack_offset;
	int poison; /* for the next run, or -1 */
	unsigned copies;
	struct footprint before_copies;
};

struct memory {
	struct mapping mapping; /* zeroed if the bytes are another's */
	size_t bytes;
	const void *inner; /* what kernels get */
};

struct program {
	void (*const *entries)(void **arguments);
	void (*set_openmp_threads)(int count); /* NULL unless it links an OpenMP runtime */
};

static struct memory *new_memory(struct mapping mapping, size_t bytes, const void *inner)
{
	return xmemdup(&(struct memory){ mapping, bytes, inner }, sizeof(struct memory));
}

static int cpu_allocate(struct context *context, size_t bytes, struct memory **out,
			struct error *err)
{
	struct mapping mapping;

	if (mapping_create(&mapping, bytes) < 0)
		return fail_errno(err, "cannot allocate %zu MiB", bytes >> 20);
	if (context->is_for_model)
		madvise(mapping.start, bytes, MADV_HUGEPAGE);
	*out = new_memory(mapping, bytes, mapping.start + GUARD_BYTES);
	return 0;
}

static void *cpu_host_address(const struct memory *memory)
{
	return (void *)memory->inner;
}

static void cpu_move(struct memory *memory)
{
	mapping_move(&memory->mapping);
	memory->inner = memory->mapping.start + GUARD_BYTES;
}

static int cpu_wrap(struct context *context, const void *from, size_t bytes, struct memory **out,
		    struct error *err)
{
	(void)context, (void)err;
	*out = new_memory((struct mapping){ 0 }, bytes, from);
	return 0;
}

static int cpu_view(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		    struct error *err)
{
	return cpu_wrap(NULL, (const char *)memory->inner + offset, bytes, out, err);
}

static void cpu_release(struct memory *memory)
{
	if (memory->mapping.start)
		mapping_free(&memory->mapping);
	free(memory);
}

static void cpu_close(struct context *context)
{
	if (context->eviction_buffer)
		cpu_release(context->eviction_buffer);
	padding_free(&context->padding);
	pool_stop();
	free(context);
}

static int cpu_open(const struct context_options *options, struct context **out, struct error *err)
{
	autofree struct context *context = xcalloc(1, sizeof(*context));

	context->compiler = options->host_compiler;
	context->is_for_model = options->for_model;
	context->is_for_timing = options->for_timing && !options->for_model;
	context->poison = -1;
	if (options->for_timing && (options->threads > 0 || options->threads_vary))
		pinning_init(&context->pinning, &options->reserved_cores);
	pinning_set(&context->pinning, options->threads);
	if (options->for_timing && options->cold && streq(flush_method(), FLUSH_BY_EVICTION)) {
		if (cpu_allocate(context, topology_eviction_bytes(), &context->eviction_buffer,
				 err) < 0)
			return failure(err);
		/* Pages never written are all one page of zeros, which evicts nothing. */
		memset(context->eviction_buffer->mapping.start, 1, context->eviction_buffer->bytes);
	}
	*out = STEAL(context);
	return 0;
}

static int cpu_build(struct context *context, const struct build *build, struct error *err)
{
	return cpu_compile(context->compiler, build, !context->is_for_model, err);
}

/*
 * A kernel may set the thread to flush denormals, and so does loading one that was linked with
 * -ffast-math. All the other configs would then be timed and checked that way.
 */
static void reset_floating_point(void)
{
	fesetenv(FE_DFL_ENV);
}

static bool open_library(struct context *context, const char *path, struct program *program)
{
	void *library, *entries;

	if (context->is_for_timing)
		padding_grow(&context->padding);
	library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	reset_floating_point();
	entries = library ? dlsym(library, CPU_ENTRIES) : NULL;
	if (entries)
		*program = (struct program){ entries, dlsym(library, "omp_set_num_threads") };
	return entries;
}

static int cpu_load(struct context *context, const char *path, const struct call *calls,
		    size_t count, struct program **out, struct error *err)
{
	autofree struct program *program = xmalloc(sizeof(*program));

	(void)calls, (void)count;
	if (!open_library(context, path, program)) {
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

static bool has_room_for_copy(struct context *context)
{
	struct footprint now = { .threads = count_own_threads() },
			 *before = &context->before_copies;
	struct rusage usage = { 0 };

	getrusage(RUSAGE_SELF, &usage);
	now.resident_kib = usage.ru_maxrss;
	if (context->copies == 0)
		*before = now;
	return now.resident_kib < before->resident_kib + MOST_GROWTH_KIB &&
	       now.threads <= MAX(before->threads, context->pinning.most_threads);
}

/* The loader maps a file only once, so it gets a copy. */
static bool cpu_move_code(struct context *context, struct program *program, const char *path)
{
	autofree char *copy = format_string("%s.copy-%u", path, context->copies);
	autotext bytes = { 0 };
	struct error ignored;
	bool has_moved;

	if (!has_room_for_copy(context))
		return false;
	context->copies++;
	has_moved = file_read(path, SIZE_MAX, &bytes, &ignored) == 0 &&
		    file_write(copy, bytes.data, bytes.length, &ignored) == 0 &&
		    open_library(context, copy, program);
	unlink(copy);
	return has_moved;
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
		fill_unit(own, memory->mapping.start + offset, unit);
	return 0;
}

static int cpu_set(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		   uint8_t byte, struct error *err)
{
	(void)context, (void)err;
	memset(memory->mapping.start + offset, byte, bytes);
	return 0;
}

static int cpu_upload(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		      const void *from, struct error *err)
{
	(void)context, (void)err;
	memcpy(memory->mapping.start + offset, from, bytes);
	return 0;
}

static int cpu_download(struct context *context, struct memory *memory, size_t offset, size_t bytes,
			void *to, struct error *err)
{
	(void)context, (void)err;
	memcpy(to, memory->mapping.start + offset, bytes);
	return 0;
}

static int cpu_copy(struct context *context, struct memory *to, struct memory *from, size_t offset,
		    size_t bytes, struct error *err)
{
	return cpu_upload(context, to, offset, bytes, from->mapping.start + offset, err);
}

static int cpu_flush(struct context *context, const struct call *call, struct error *err)
{
	(void)err;
	if (context->eviction_buffer) {
		flush_by_eviction(context->eviction_buffer->mapping.start,
				  context->eviction_buffer->bytes);
		return 0;
	}
	for (size_t i = 0; i < call->operand_count; i++) {
		const struct memory *memory = call->operands[i].memory;

		if (memory)
			flush_lines(memory->mapping.start + GUARD_BYTES,
				    memory->bytes - 2 * GUARD_BYTES);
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
	for (size_t i = 0; i < count; i++) {
		list_arguments(&calls[i], arguments);
		program->entries[calls[i].index](arguments);
	}
	return 0;
}

static int cpu_finish(struct context *context, struct error *err)
{
	(void)context, (void)err;
	return 0;
}

__attribute__((noinline)) static double
time_calls(const struct program *program, const struct call *calls, size_t count, int poison)
{
	void *arguments[TASK_MAX_LAUNCHES][TASK_MAX_ARGS];
	struct timespec start, end;

	for (size_t i = 0; i < count; i++)
		list_arguments(&calls[i], arguments[i]);
	clock_gettime(CLOCK_MONOTONIC, &start);
	if (poison >= 0)
		poison_uninitialised((uint8_t)poison);
	for (size_t i = 0; i < count; i++)
		program->entries[calls[i].index](arguments[i]);
	clock_gettime(CLOCK_MONOTONIC, &end);
	if (poison >= 0)
		stop_poisoning();
	return (double)((end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec) /
	       1e9;
}

static int cpu_run(struct context *context, struct program *program, const struct call *calls,
		   size_t count, double *seconds, struct error *err)
{
	volatile char *offset = alloca(context->stack_offset + 1);

	(void)err;
	*offset = 0;
	*seconds = time_calls(program, calls, count, context->poison);
	context->poison = -1;
	reset_floating_point();
	return 0;
}

static void cpu_poison_next_run(struct context *context, uint8_t byte)
{
	context->poison = byte;
}

static void cpu_move_stack(struct context *context)
{
	context->stack_offset = draw_stack_offset();
}

static void cpu_use_threads(struct context *context, struct program *program, size_t threads)
{
	pinning_set(&context->pinning, threads);
	if (program->set_openmp_threads)
		program->set_openmp_threads((int)MIN(threads, INT_MAX));
}

static const char *const exact_options[] = {
	"-O3",
	"-fwrapv",
	"-ffp-contract=off",
	"-fno-math-errno",
	"-fno-trapping-math",
	/* GCC would unroll a loop over 16 lanes before it thinks of vectors. */
	"--param=max-completely-peel-times=8",
#ifdef __x86_64__
	/* For Intel's cores, compilers would leave half of each vector idle. */
	"-mprefer-vector-width=512",
#endif
	NULL,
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
	.host_address = cpu_host_address,
	.use_threads = cpu_use_threads,
	.poison_next_run = cpu_poison_next_run,
	.move = cpu_move,
	.move_stack = cpu_move_stack,
	.move_code = cpu_move_code,
};
