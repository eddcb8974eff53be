#include "measure/backends/opencl/build.h"

#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/opencl/program.h"
#include "measure/device/signature.h"

#define MAX_TYPE_NAME 128
#define ASSERTION_MARK "autotune_signature_"

/* A driver gives the name of a typedef, and only its compiler knows what that stands for. */
static void add_assertion(struct text *text, const struct call *call, size_t index,
			  const char *declaration)
{
	static const char *const widths[] = { "", "2", "4", "8", "16" };

	for (const struct c_type *type = c_types; type->word; type++) {
		if (type->word[0] == '_' || c_type_suits(type, &call->operands[index]))
			continue;
		text_printf(text, "#if %s\n",
			    streq(type->word, "double") ? "defined(cl_khr_fp64)"
			    : streq(type->word, "half") ? "0"
							: "1");
		for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
			text_printf(text,
				    "_Static_assert(!__builtin_types_compatible_p(%.*s, %s%s), "
				    "\"" ASSERTION_MARK "%zu %zu %s%s%s;\");\n",
				    (int)strcspn(declaration, "*"), declaration, type->word,
				    widths[i], call->index, index, type->word, widths[i],
				    strchr(declaration, '*') ? "*" : "");
		text_add(text, "#endif\n");
	}
}

/* A driver compares only sizes. Leaves to @assertions the types that only a compiler resolves. */
static int check_signature(cl_kernel kernel, const struct call *call, struct text *assertions,
			   struct error *err)
{
	for (cl_uint i = 0; i < call->operand_count; i++) {
		const struct c_type *declared;
		char name[MAX_TYPE_NAME];

		if (!call->operands[i].name ||
		    clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof(name), name,
				       NULL) != CL_SUCCESS)
			continue;
		declared = c_type_in(name);
		if (!strchr(name, '*') == call->operands[i].is_buffer && declared)
			return fail_signature(call, i, name, err);
		/* Local memory has only a size. */
		if (call->operands[i].local_bytes > 0)
			continue;
		if (!declared)
			add_assertion(assertions, call, i, name);
		else if (!c_type_suits(declared, &call->operands[i]))
			return fail_signature(call, i, name, err);
	}
	return 0;
}

static int fail_by_assertion(const struct build *build, const char *mark, struct error *err)
{
	char *rest;
	size_t call = strtoul(mark, &rest, 10), index = strtoul(rest, &rest, 10);
	autofree char *name = xstrndup(rest + (*rest == ' '), strcspn(rest + (*rest == ' '), ";"));

	if (call >= build->call_count || index >= build->calls[call].operand_count)
		return 0;
	return fail_signature(&build->calls[call], index, name, err);
}

/* It takes a second compile, so what has held for one config is not asked again for the next. */
static int check_assertions(struct context *context, const struct build *build, const char *options,
			    const struct text *assertions, struct error *err)
{
	struct digest digest = digest_of(text_string(assertions), assertions->length);
	autofree char *source = format_string("%s\n%s", build->source, text_string(assertions));
	cl_program program = NULL;
	const char *mark;

	if (assertions->length == 0 || digest_equal(&digest, &context->asserted))
		return 0;
	/* A compiler that lacks these extensions fails for another cause, and tells us nothing. */
	if (opencl_compile(context, source, options, &program, err) == 0)
		clReleaseProgram(program);
	else if ((mark = strstr(err->message, ASSERTION_MARK)))
		return fail_by_assertion(build, mark + strlen(ASSERTION_MARK), err);
	context->asserted = digest;
	return 0;
}

static int check_entries(struct context *context, cl_program program, const struct build *build,
			 const char *options, struct error *err)
{
	autotext assertions = { 0 };
	int status = 0;

	for (size_t i = 0; i < build->call_count && status == 0; i++) {
		cl_kernel kernel = NULL;

		status = opencl_make_kernel(program, &build->calls[i], &kernel, err);
		if (status == 0)
			status = check_signature(kernel, &build->calls[i], &assertions, err);
		if (kernel)
			clReleaseKernel(kernel);
	}
	return status < 0 ? status : check_assertions(context, build, options, &assertions, err);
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
