#include "measure/backends/opencl/compile.h"

#include "base/memory.h"
#include "measure/device/build_log.h"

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
