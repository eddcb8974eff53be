#include "measure/backends/opencl/context.h"

#include "base/memory.h"
#include "measure/device/build_log.h"

#define NAMED(code) [-(code)] = #code

static const char *const names[] = {
	NAMED(CL_DEVICE_NOT_FOUND),
	NAMED(CL_DEVICE_NOT_AVAILABLE),
	NAMED(CL_COMPILER_NOT_AVAILABLE),
	NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
	NAMED(CL_OUT_OF_RESOURCES),
	NAMED(CL_OUT_OF_HOST_MEMORY),
	NAMED(CL_PROFILING_INFO_NOT_AVAILABLE),
	NAMED(CL_BUILD_PROGRAM_FAILURE),
	NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET),
	NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
	NAMED(CL_INVALID_VALUE),
	NAMED(CL_INVALID_DEVICE),
	NAMED(CL_INVALID_CONTEXT),
	NAMED(CL_INVALID_COMMAND_QUEUE),
	NAMED(CL_INVALID_MEM_OBJECT),
	NAMED(CL_INVALID_BINARY),
	NAMED(CL_INVALID_BUILD_OPTIONS),
	NAMED(CL_INVALID_PROGRAM_EXECUTABLE),
	NAMED(CL_INVALID_KERNEL_NAME),
	NAMED(CL_INVALID_ARG_VALUE),
	NAMED(CL_INVALID_ARG_SIZE),
	NAMED(CL_INVALID_KERNEL_ARGS),
	NAMED(CL_INVALID_WORK_GROUP_SIZE),
	NAMED(CL_INVALID_WORK_ITEM_SIZE),
	NAMED(CL_INVALID_OPERATION),
	NAMED(CL_INVALID_BUFFER_SIZE),
	NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
};

int opencl_check(cl_int code, enum error_kind kind, const char *doing, struct error *err)
{
	if (code == CL_SUCCESS)
		return 0;
	/* That is never the kernel's doing. */
	if (code == CL_OUT_OF_HOST_MEMORY)
		kind = ERR_FAILED;
	if (code < 0 && code > -(cl_int)ARRAY_SIZE(names) && names[-code])
		return fail(err, kind, "%s: %s", doing, names[-code]);
	return fail(err, kind, "%s: OpenCL error %d", doing, code);
}

static int fail_build(struct context *context, cl_program program, cl_int code, struct error *err)
{
	autofree char *log = NULL;
	struct error status;
	size_t size = 0;

	if (opencl_check(code, ERR_CANDIDATE, "the build failed", &status) != ERR_CANDIDATE) {
		*err = status;
		return failure(err);
	}
	clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
	log = xcalloc(size + 1, 1);
	clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
	return fail_with_build_log(log, status.message, err);
}

int opencl_compile(struct context *context, const char *source, const char *options,
		   cl_program *out, struct error *err)
{
	cl_int code;
	CLEANUP(opencl_release_program)
	cl_program program = clCreateProgramWithSource(context->cl, 1, &source, NULL, &code);

	if (opencl_check(code, ERR_FAILED, "cannot make a program", err) < 0)
		return failure(err);
	code = clBuildProgram(program, 1, &context->id, options, NULL, NULL);
	if (code != CL_SUCCESS)
		return fail_build(context, program, code, err);
	*out = STEAL(program);
	return 0;
}
