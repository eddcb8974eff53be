#include "measure/backends/cuda/program.h"

#include <cuda.h>
#include <limits.h>

#include "base/file.h"
#include "base/memory.h"
#include "measure/device/accelerator.h"

#define USUAL_BLOCK 256
/* Of the driver's interface, when tensor maps came. */
#define TENSOR_MAP_VERSION 12000
/* What CUDA 13 asks for. The headers of CUDA 12 give only 64. */
#define TENSOR_MAP_ALIGNMENT 128

/* Room for what cudaLaunchKernel() is given the addresses of. */
struct arguments {
	_Alignas(TENSOR_MAP_ALIGNMENT) CUtensorMap maps[TASK_MAX_ARGS];
	void *addresses[TASK_MAX_ARGS];
};

static size_t dynamic_shared_bytes(const struct call *call)
{
	size_t bytes = call->launch.dynamic_shared_bytes;

	for (size_t i = 0; i < call->operand_count; i++)
		bytes += call->operands[i].local_bytes;
	return bytes;
}

static int load_call(struct context *context, struct program *program, const struct call *call,
		     struct error *err)
{
	struct loaded_call *loaded = &program->calls[call->index];
	const char *entry = call->launch.entry;
	struct cudaFuncAttributes attributes;

	if (cuda_check(api.cudaLibraryGetKernel(&loaded->kernel, program->library,
						json_get_string(program->names, entry)),
		       ERR_CANDIDATE, entry, err) < 0 ||
	    cuda_check(api.cudaFuncGetAttributes(&attributes, loaded->kernel), ERR_CANDIDATE, entry,
		       err) < 0)
		return failure(err);
	loaded->max_threads = (size_t)attributes.maxThreadsPerBlock;
	loaded->dynamic_shared_bytes = dynamic_shared_bytes(call);
	if (accelerator_check_launch(context->device, &call->launch, loaded->max_threads,
				     attributes.sharedSizeBytes + loaded->dynamic_shared_bytes,
				     err) < 0)
		return failure(err);
	/* Past 48 KB, a kernel has to ask. */
	if (loaded->dynamic_shared_bytes <= (size_t)attributes.maxDynamicSharedSizeBytes)
		return 0;
	return cuda_check(api.cudaKernelSetAttributeForDevice(
				  loaded->kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
				  (int)loaded->dynamic_shared_bytes, context->ordinal),
			  ERR_CANDIDATE, entry, err);
}

static int load_file(struct program *program, const char *path, struct error *err)
{
	autotext file = { 0 };
	size_t names_length;

	if (file_read(path, SIZE_MAX, &file, err) < 0) {
		err->kind = ERR_FAILED;
		return failure(err);
	}
	names_length = strcspn(text_string(&file), "\n") + 1;
	if (names_length >= file.length ||
	    json_parse(file.data, names_length, &program->names, err) < 0)
		return fail(err, ERR_FAILED, "%s is not a built kernel", path);
	/* An ELF file must be aligned. */
	memmove(file.data, file.data + names_length, file.length - names_length);
	return cuda_check(
		api.cudaLibraryLoadData(&program->library, file.data, NULL, NULL, 0, NULL, NULL, 0),
		ERR_CANDIDATE, "cannot load the cubin", err);
}

int cuda_load(struct context *context, const char *path, const struct call *calls, size_t count,
	      struct program **out, struct error *err)
{
	struct program *program;
	int status;

	if (cuda_enter(context, err) < 0)
		return failure(err);
	program = xcalloc(1, sizeof(*program));
	status = load_file(program, path, err);
	for (size_t i = 0; i < count && status == 0; i++)
		status = load_call(context, program, &calls[i], err);
	if (status == 0)
		*out = program;
	else
		cuda_unload(program);
	return status;
}

void cuda_unload(struct program *program)
{
	if (program->library)
		api.cudaLibraryUnload(program->library);
	json_decref(program->names);
	free(program);
}

static int find_encoder(__typeof__(cuTensorMapEncodeTiled) **encode, struct error *err)
{
	if (cuda_check(api.cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled",
							    (void **)encode, TENSOR_MAP_VERSION,
							    cudaEnableDefault, NULL),
		       ERR_FAILED, "cannot make tensor maps", err) < 0)
		return failure(err);
	return *encode ? 0 : fail(err, ERR_FAILED, "this driver cannot make tensor maps");
}

/* The engine only copies, so an element's size is all that matters of its type. */
static int encode_map(const struct operand *operand, CUtensorMap *out, struct error *err)
{
	const struct tensor_map *map = &operand->map;
	unsigned bits = operand->type->bits;
	cuuint64_t sizes[TENSOR_MAP_MAX_RANK], strides[TENSOR_MAP_MAX_RANK], stride = bits / 8;
	cuuint32_t box[TENSOR_MAP_MAX_RANK], steps[TENSOR_MAP_MAX_RANK];
	__typeof__(cuTensorMapEncodeTiled) *encode = NULL;

	for (size_t i = 0; i < map->rank; i++) {
		sizes[i] = map->sizes[i];
		strides[i] = stride *= sizes[i];
		box[i] = (cuuint32_t)MIN(map->box[i], UINT32_MAX);
		steps[i] = 1;
	}
	if (find_encoder(&encode, err) < 0)
		return failure(err);
	if (encode(out,
		   bits == 64	? CU_TENSOR_MAP_DATA_TYPE_UINT64
		   : bits == 32 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
		   : bits == 16 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
				: CU_TENSOR_MAP_DATA_TYPE_UINT8,
		   (cuuint32_t)map->rank, operand->memory->inner, sizes, strides, box, steps,
		   CU_TENSOR_MAP_INTERLEAVE_NONE,
		   map->swizzle_bytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
		   : map->swizzle_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
		   : map->swizzle_bytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
					      : CU_TENSOR_MAP_SWIZZLE_NONE,
		   CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
		   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
		return fail(
			err, ERR_CANDIDATE,
			"the driver refuses a tensor map: it takes Hopper or later, rows of a "
			"multiple of 16 bytes, and a box of at most 256 a side whose rows fit the "
			"swizzle");
	return 0;
}

static int gather_arguments(const struct call *call, struct arguments *out, struct error *err)
{
	void **next = out->addresses;

	for (size_t i = 0; i < call->operand_count; i++) {
		struct operand *operand = &call->operands[i];

		if (operand->is_withheld)
			continue;
		if (operand->map.rank > 0 && encode_map(operand, &out->maps[i], err) < 0)
			return failure(err);
		*next++ = operand->map.rank > 0 ? (void *)&out->maps[i]
			  : operand->is_buffer	? (void *)&operand->memory->inner
						: (void *)&operand->scalar;
	}
	return 0;
}

static int copy_to_symbol(struct context *context, struct program *program,
			  const struct operand *operand, struct error *err)
{
	const char *name = operand->symbol;
	size_t room;
	void *to;

	if (cuda_check(api.cudaLibraryGetGlobal(&to, &room, program->library,
						json_get_string(program->names, name)),
		       ERR_CANDIDATE, name, err) < 0)
		return failure(err);
	if (operand->bytes > room)
		return fail(err, ERR_CANDIDATE, "%s has %zu bytes, but the task gives it %zu", name,
			    room, operand->bytes);
	return cuda_check(api.cudaMemcpyAsync(to,
					      operand->is_buffer ? (void *)operand->memory->inner
								 : (void *)&operand->scalar,
					      operand->bytes, cudaMemcpyDefault, context->stream),
			  ERR_FAILED, name, err);
}

/* Where a task leaves the block open, it is the largest usual one that divides the first size. */
static int shape_grid(const struct launch *launch, size_t max_threads, dim3 *grid, dim3 *block,
		      struct error *err)
{
	static const size_t most_blocks[] = { INT_MAX, USHRT_MAX, USHRT_MAX };
	size_t threads[] = { MIN(USUAL_BLOCK, max_threads), 1, 1 }, blocks[] = { 1, 1, 1 };

	while (launch->global[0] % threads[0] != 0)
		threads[0]--;
	for (size_t i = 0; i < launch->dims; i++) {
		if (launch->local[i] > 0)
			threads[i] = launch->local[i];
		blocks[i] = launch->global[i] / threads[i];
		if (blocks[i] > most_blocks[i])
			return fail(err, ERR_CANDIDATE,
				    "%s: global[%zu] makes %zu blocks, and the limit is %zu",
				    launch->entry, i, blocks[i], most_blocks[i]);
	}
	*grid = (dim3){ (unsigned)blocks[0], (unsigned)blocks[1], (unsigned)blocks[2] };
	*block = (dim3){ (unsigned)threads[0], (unsigned)threads[1], (unsigned)threads[2] };
	return 0;
}

static int start_call(struct context *context, struct program *program, const struct call *call,
		      struct error *err)
{
	struct loaded_call *loaded = &program->calls[call->index];
	struct arguments arguments;
	dim3 grid, block;

	for (size_t i = 0; i < call->operand_count && !loaded->has_started; i++)
		if (call->operands[i].symbol &&
		    copy_to_symbol(context, program, &call->operands[i], err) < 0)
			return failure(err);
	loaded->has_started = true;
	if (gather_arguments(call, &arguments, err) < 0 ||
	    shape_grid(&call->launch, loaded->max_threads, &grid, &block, err) < 0)
		return failure(err);
	return cuda_check(api.cudaLaunchKernel(loaded->kernel, grid, block, arguments.addresses,
					       loaded->dynamic_shared_bytes, context->stream),
			  ERR_CANDIDATE, call->launch.entry, err);
}

int cuda_start(struct context *context, struct program *program, const struct call *calls,
	       size_t count, struct error *err)
{
	if (cuda_enter(context, err) < 0)
		return failure(err);
	for (size_t i = 0; i < count; i++)
		if (start_call(context, program, &calls[i], err) < 0)
			return failure(err);
	return 0;
}

int cuda_finish(struct context *context, struct error *err)
{
	if (!context->stream)
		return 0;
	return cuda_check(api.cudaStreamSynchronize(context->stream), ERR_CANDIDATE,
			  "the kernel faulted", err);
}

/* Such errors are sticky: every later call in this process gives them again. */
bool cuda_has_crashed(struct context *context)
{
	return context->stream && api.cudaStreamSynchronize(context->stream) != cudaSuccess;
}

int cuda_begin_recording(struct context *context, struct error *err)
{
	if (cuda_enter(context, err) < 0)
		return failure(err);
	return cuda_check(
		api.cudaStreamBeginCapture(context->stream, cudaStreamCaptureModeThreadLocal),
		ERR_FAILED, "cannot record a graph", err);
}

int cuda_end_recording(struct context *context, struct error *err)
{
	cudaGraph_t graph;
	cudaError_t code = api.cudaStreamEndCapture(context->stream, &graph);

	if (code == cudaSuccess) {
		code = api.cudaGraphInstantiate(&context->recording, graph, 0);
		api.cudaGraphDestroy(graph);
	}
	return cuda_check(code, ERR_FAILED, "cannot record a graph", err);
}

int cuda_replay(struct context *context, struct error *err)
{
	if (cuda_enter(context, err) < 0)
		return failure(err);
	return cuda_check(api.cudaGraphLaunch(context->recording, context->stream), ERR_CANDIDATE,
			  "cannot replay the graph", err);
}
