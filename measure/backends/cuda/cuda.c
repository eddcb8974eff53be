/* The CUDA back end. */
#include "base/memory.h"
#include "measure/backends/cuda/compile.h"
#include "measure/backends/cuda/describe.h"
#include "measure/backends/cuda/program.h"
#include "measure/backends/cuda/timing.h"

#define FILL_THREADS 256
#define MOST_FILL_BLOCKS 65536

static int cuda_build(struct context *context, const struct build *build, struct error *err)
{
	return cuda_compile(context->device, build, err);
}

static struct memory *new_memory(void *allocation, char *inner)
{
	struct memory *memory = xmalloc(sizeof(*memory));

	memory->allocation = allocation;
	memory->inner = inner;
	return memory;
}

static void cuda_release(struct memory *memory)
{
	if (memory->allocation)
		api.cudaFree(memory->allocation);
	free(memory);
}

/* Kernels are promised a page's alignment, and the runtime gives only 256 bytes'. */
static int cuda_allocate(struct context *context, size_t bytes, struct memory **out,
			 struct error *err)
{
	char *allocation;

	if (cuda_enter(context, err) < 0 ||
	    cuda_check(api.cudaMalloc((void **)&allocation, bytes + GUARD_BYTES), ERR_CANDIDATE,
		       "cannot allocate it", err) < 0)
		return failure(err);
	*out = new_memory(allocation,
			  allocation + -(uintptr_t)allocation % GUARD_BYTES + GUARD_BYTES);
	return 0;
}

static char *address_in(const struct memory *memory, size_t offset)
{
	return memory->inner - GUARD_BYTES + offset;
}

static int cuda_view(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		     struct error *err)
{
	(void)bytes, (void)err;
	*out = new_memory(NULL, memory->inner + offset);
	return 0;
}

/* Returns once the host's side may be used or changed. */
static int transfer(struct context *context, void *to, const void *from, size_t bytes,
		    const char *doing, struct error *err)
{
	cudaError_t code;

	if (cuda_enter(context, err) < 0)
		return failure(err);
	code = api.cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context->stream);
	if (code == cudaSuccess)
		code = api.cudaStreamSynchronize(context->stream);
	return cuda_check(code, ERR_FAILED, doing, err);
}

static int cuda_upload(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		       const void *from, struct error *err)
{
	return transfer(context, address_in(memory, offset), from, bytes, "cannot write a buffer",
			err);
}

static int cuda_download(struct context *context, struct memory *memory, size_t offset,
			 size_t bytes, void *to, struct error *err)
{
	return transfer(context, to, address_in(memory, offset), bytes, "cannot read a buffer",
			err);
}

static int cuda_wrap(struct context *context, const void *from, size_t bytes, struct memory **out,
		     struct error *err)
{
	if (cuda_allocate(context, GUARD_BYTES + bytes, out, err) < 0)
		return failure(err);
	if (cuda_upload(context, *out, GUARD_BYTES, bytes, from, err) == 0)
		return 0;
	cuda_release(STEAL(*out));
	return failure(err);
}

static int cuda_fill(struct context *context, struct memory *memory, size_t offset,
		     const struct fill *fill, struct error *err)
{
	size_t blocks = MIN(fill_units(*fill) / FILL_THREADS + 1, MOST_FILL_BLOCKS);
	char *array = address_in(memory, offset);

	if (cuda_load_utilities(context, err) < 0)
		return failure(err);
	return cuda_check(cuda_launch_utility(context, UTILITY_FILL, blocks, FILL_THREADS,
					      (void *[]){ &array, (void *)fill }),
			  ERR_FAILED, "cannot fill a buffer", err);
}

static int cuda_set(struct context *context, struct memory *memory, size_t offset, size_t bytes,
		    uint8_t byte, struct error *err)
{
	if (cuda_enter(context, err) < 0)
		return failure(err);
	return cuda_check(
		api.cudaMemsetAsync(address_in(memory, offset), byte, bytes, context->stream),
		ERR_FAILED, "cannot poison a buffer", err);
}

static int cuda_copy(struct context *context, struct memory *to, struct memory *from, size_t offset,
		     size_t bytes, struct error *err)
{
	if (cuda_enter(context, err) < 0)
		return failure(err);
	return cuda_check(api.cudaMemcpyAsync(address_in(to, offset), address_in(from, offset),
					      bytes, cudaMemcpyDeviceToDevice, context->stream),
			  ERR_FAILED, "cannot restore a buffer", err);
}

static bool cuda_uses_nvidia_driver(const struct device *device)
{
	(void)device;
	return true;
}

const struct backend cuda_backend = {
	.name = "cuda",
	.builds_in_parallel = true,
	.exact_options = (const char *const[]){ "--fmad=false", NULL },
	.describe = cuda_describe,
	.open = cuda_open,
	.close = cuda_close,
	.build = cuda_build,
	.load = cuda_load,
	.unload = cuda_unload,
	.allocate = cuda_allocate,
	.view = cuda_view,
	.wrap = cuda_wrap,
	.release = cuda_release,
	.fill = cuda_fill,
	.set = cuda_set,
	.copy = cuda_copy,
	.upload = cuda_upload,
	.download = cuda_download,
	.flush = cuda_flush,
	.run = cuda_run,
	.start = cuda_start,
	.finish = cuda_finish,
	.has_crashed = cuda_has_crashed,
	.begin_recording = cuda_begin_recording,
	.end_recording = cuda_end_recording,
	.replay = cuda_replay,
	.toolkit = cuda_toolkit,
	.uses_nvidia_driver = cuda_uses_nvidia_driver,
};
