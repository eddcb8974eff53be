/* The CUDA back end: its context, and memory. */
#include "measure/backends/cuda/cuda.h"

#define FILL_THREADS 256
#define MOST_FILL_BLOCKS 65536

static void cuda_close(struct context *context)
{
	if (context->stream) {
		api.cudaStreamSynchronize(context->stream);
		api.cudaStreamDestroy(context->stream);
	}
	if (context->recording)
		api.cudaGraphExecDestroy(context->recording);
	if (context->service)
		api.cudaLibraryUnload(context->service);
	if (context->ballast)
		api.cudaFree(context->ballast);
	if (context->sample)
		api.cudaFreeHost(context->sample);
	if (context->start)
		api.cudaEventDestroy(context->start);
	if (context->stop)
		api.cudaEventDestroy(context->stop);
	free(context);
}

int cuda_enter(struct context *context, struct error *err)
{
	cudaError_t code;

	if (!context->stream && cuda_find(context->device, &context->ordinal, err) < 0)
		return failure(err);
	code = api.cudaSetDevice(context->ordinal);
	if (code == cudaSuccess && !context->stream)
		code = api.cudaStreamCreateWithFlags(&context->stream, cudaStreamNonBlocking);
	return cuda_check(code, ERR_FAILED, "cannot open the device", err);
}

int cuda_load_services(struct context *context, struct error *err)
{
	static const char *const names[SERVICE_COUNT] = { "fill_buffer", "evict", "gate",
							  "stamp_end" };
	struct cudaFuncAttributes attributes;
	autotext cubin = { 0 };
	cudaError_t code;

	if (cuda_enter(context, err) < 0)
		return failure(err);
	if (context->service)
		return 0;
	if (cuda_compile_services(context->device, &cubin, err) < 0)
		return failure(err);
	code = api.cudaLibraryLoadData(&context->service, cubin.data, NULL, NULL, 0, NULL, NULL, 0);
	for (size_t i = 0; i < SERVICE_COUNT && code == cudaSuccess; i++) {
		code = api.cudaLibraryGetKernel(&context->services[i], context->service, names[i]);
		/*
		 * That loads it now. Left to its first launch, it might have to wait for the gate.
		 */
		if (code == cudaSuccess)
			code = api.cudaFuncGetAttributes(&attributes, context->services[i]);
	}
	if (code != cudaSuccess && context->service)
		api.cudaLibraryUnload(STEAL(context->service));
	return cuda_check(code, ERR_FAILED, "cannot load the fill kernel", err);
}

cudaError_t cuda_launch_service(const struct context *context, enum service service, size_t blocks,
				unsigned threads, void **arguments)
{
	return api.cudaLaunchKernel(context->services[service], (dim3){ (unsigned)blocks, 1, 1 },
				    (dim3){ threads, 1, 1 }, arguments, 0, context->stream);
}

static int cuda_open(const struct context_options *options, struct context **out, struct error *err)
{
	struct context *context = calloc(1, sizeof(*context));

	if (!context)
		return fail_memory(err);
	context->device = options->device;
	if (cuda_load_compiler(err) < 0 ||
	    (options->for_timing && cuda_load_services(context, err) < 0)) {
		cuda_close(context);
		err->kind = ERR_FAILED;
		return failure(err);
	}
	*out = context;
	return 0;
}

static int adopt(struct memory memory, struct memory **out, struct error *err)
{
	*out = malloc(sizeof(**out));
	if (*out) {
		**out = memory;
		return 0;
	}
	if (memory.allocation)
		api.cudaFree(memory.allocation);
	return fail_memory(err);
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
	return adopt(
		(struct memory){ allocation,
				 allocation + -(uintptr_t)allocation % GUARD_BYTES + GUARD_BYTES },
		out, err);
}

static char *address_in(const struct memory *memory, size_t offset)
{
	return memory->inner - GUARD_BYTES + offset;
}

static int cuda_view(struct memory *memory, size_t offset, size_t bytes, struct memory **out,
		     struct error *err)
{
	(void)bytes;
	return adopt((struct memory){ NULL, memory->inner + offset }, out, err);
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

	if (cuda_load_services(context, err) < 0)
		return failure(err);
	return cuda_check(cuda_launch_service(context, SERVICE_FILL, blocks, FILL_THREADS,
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
