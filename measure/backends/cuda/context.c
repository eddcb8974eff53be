#include "measure/backends/cuda/context.h"

#include "base/memory.h"
#include "measure/backends/cuda/compile.h"
#include "measure/backends/cuda/describe.h"

void cuda_close(struct context *context)
{
	if (context->stream) {
		api.cudaStreamSynchronize(context->stream);
		api.cudaStreamDestroy(context->stream);
	}
	if (context->recording)
		api.cudaGraphExecDestroy(context->recording);
	if (context->utility_program)
		api.cudaLibraryUnload(context->utility_program);
	if (context->eviction_buffer)
		api.cudaFree(context->eviction_buffer);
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

int cuda_load_utilities(struct context *context, struct error *err)
{
	static const char *const names[UTILITY_COUNT] = { "fill_buffer", "evict", "gate",
							  "stamp_end" };
	struct cudaFuncAttributes attributes;
	autotext cubin = { 0 };
	cudaError_t code;

	if (cuda_enter(context, err) < 0)
		return failure(err);
	if (context->utility_program)
		return 0;
	if (cuda_compile_utilities(context->device, &cubin, err) < 0)
		return failure(err);
	code = api.cudaLibraryLoadData(&context->utility_program, cubin.data, NULL, NULL, 0, NULL,
				       NULL, 0);
	for (size_t i = 0; i < UTILITY_COUNT && code == cudaSuccess; i++) {
		code = api.cudaLibraryGetKernel(&context->utilities[i], context->utility_program,
						names[i]);
		/* That loads it now. At its first launch, loading could wait for the gate. */
		if (code == cudaSuccess)
			code = api.cudaFuncGetAttributes(&attributes, context->utilities[i]);
	}
	if (code != cudaSuccess && context->utility_program)
		api.cudaLibraryUnload(STEAL(context->utility_program));
	return cuda_check(code, ERR_FAILED, "cannot load the fill kernel", err);
}

cudaError_t cuda_launch_utility(const struct context *context, enum utility utility, size_t blocks,
				unsigned threads, void **arguments)
{
	return api.cudaLaunchKernel(context->utilities[utility], (dim3){ (unsigned)blocks, 1, 1 },
				    (dim3){ threads, 1, 1 }, arguments, 0, context->stream);
}

int cuda_open(const struct context_options *options, struct context **out, struct error *err)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context->device = options->device;
	if (cuda_load_compiler(err) < 0 ||
	    (options->for_timing && cuda_load_utilities(context, err) < 0)) {
		cuda_close(context);
		err->kind = ERR_FAILED;
		return failure(err);
	}
	*out = context;
	return 0;
}
