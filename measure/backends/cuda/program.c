#include "measure/backends/cuda/program.h"

#include "base/file.h"
#include "base/memory.h"
#include "measure/device/accelerator.h"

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
