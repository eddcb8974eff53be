#include "measure/backends/opencl/build.h"

#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/opencl/compile.h"
#include "measure/backends/opencl/program.h"
#include "measure/backends/opencl/signature.h"

static int check_entries(struct context *context, cl_program program, const struct build *build,
			 const char *options, struct error *err)
{
	autotext assertions = { 0 };
	int status = 0;

	for (size_t i = 0; i < build->call_count && status == 0; i++) {
		cl_kernel kernel = NULL;

		status = opencl_make_kernel(program, &build->calls[i], &kernel, err);
		if (status == 0)
			status = opencl_check_signature(kernel, &build->calls[i], &assertions, err);
		if (kernel)
			clReleaseKernel(kernel);
	}
	return status < 0 ? status
			  : opencl_check_assertions(context, build, options, &assertions, err);
}

static int save_binary(cl_program program, const char *path, struct error *err)
{
	autofree unsigned char *binary = NULL;
	size_t size = 0;

	if (opencl_check(
		    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL),
		    ERR_CANDIDATE, "cannot get the binary", err) < 0)
		return failure(err);
	binary = xmalloc(size + 1);
	if (opencl_check(
		    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL),
		    ERR_CANDIDATE, "cannot get the binary", err) < 0)
		return failure(err);
	return file_write(path, binary, size, err);
}

/* PoCL compiles a kernel for each local size. This has it do so now, not at the first launch. */
static void announce_local_sizes(const struct build *build)
{
	autotext sizes = { 0 };

	for (size_t i = 0; i < build->call_count; i++) {
		const struct launch *launch = &build->calls[i].launch;
		bool small = MAX(launch->global[0], MAX(launch->global[1], launch->global[2])) <
			     UINT16_MAX;

		if (launch->local[0] > 0)
			text_printf(&sizes, "%s%zu-%zu-%zu-goffs0%s", sizes.length > 0 ? "," : "",
				    launch->local[0], MAX(launch->local[1], 1),
				    MAX(launch->local[2], 1), small ? "-smallgrid" : "");
	}
	setenv("POCL_BINARY_SPECIALIZE_WG", text_string(&sizes), 1);
}

int opencl_build(struct context *context, const struct build *build, struct error *err)
{
	CLEANUP(opencl_release_program) cl_program program = NULL;
	autotext options = { 0 };

	text_add(&options, "-cl-kernel-arg-info ");
	for (size_t i = 0; i < json_array_size(build->options); i++)
		text_printf(&options, "%s ", json_string_value(json_array_get(build->options, i)));
	announce_local_sizes(build);
	if (opencl_compile(context, build->source, text_string(&options), &program, err) < 0 ||
	    check_entries(context, program, build, options.data, err) < 0)
		return failure(err);
	return save_binary(program, build->path, err);
}
