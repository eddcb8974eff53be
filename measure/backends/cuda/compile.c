#include "measure/backends/cuda/compile.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/cuda/api.h"
#include "measure/backends/cuda/signature.h"
#include "measure/device/accelerator.h"
#include "measure/device/build_log.h"

/* From Hopper on, only a cubin for "sm_90a" and so on may use all of a chip's instructions. */
#define FIRST_WITH_OWN_FEATURES 90
#define MAX_ARCHITECTURES 128

/* The texts of sample.h and utilities.cu. */
extern const char cuda_sample_source[], cuda_utilities_source[];

static const char fill_prelude[] =
	"typedef unsigned long long fill_word;\n#define FILL_FUNCTION static __device__\n"
	"#define FILL_GLOBAL\n#define FILL_CLZ __clzll\n";

static void destroy_program(nvrtcProgram *program)
{
	if (*program)
		api.nvrtcDestroyProgram(program);
}

static int check(nvrtcResult code, const char *doing, struct error *err)
{
	if (code != NVRTC_SUCCESS)
		return fail(err, ERR_FAILED, "%s: %s", doing, api.nvrtcGetErrorString(code));
	return 0;
}

static int check_architecture(int64_t capability, struct error *err)
{
	int known[MAX_ARCHITECTURES], count = 0;

	api.nvrtcGetNumSupportedArchs(&count);
	if (count > MAX_ARCHITECTURES || api.nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
		return 0;
	for (int i = 0; i < count; i++)
		if (known[i] == capability)
			return 0;
	return fail(err, ERR_FAILED, "this CUDA toolkit cannot compile for sm_%" PRId64,
		    capability);
}

/* A task may be written for another card. -O is for nvcc's host code, and NVRTC refuses it. */
static bool is_ours_to_choose(const char *option)
{
	return after_prefix(option, "-arch") || after_prefix(option, "--gpu-architecture") ||
	       after_prefix(option, "-O");
}

static bool compiler_has_cache(void)
{
	int major = 0, minor = 0;

	api.nvrtcVersion(&major, &minor);
	return major > 12 || minor >= 9;
}

/* Without -default-device, NVRTC refuses even a generic lambda inside a kernel. */
static int list_options(const struct device *device, const json_t *given, json_t **out,
			struct error *err)
{
	int64_t capability = device->target->facts[FACT_COMPUTE_CAPABILITY];
	autojson *options =
		json_pack("[s, o, o, o]", "-default-device",
			  json_sprintf("-arch=sm_%" PRId64 "%s", capability,
				       capability >= FIRST_WITH_OWN_FEATURES ? "a" : ""),
			  json_sprintf("-I%s/include", cuda_toolkit()),
			  json_sprintf("-I%s/include/cccl", cuda_toolkit()));
	json_t *option;
	size_t i;

	if (check_architecture(capability, err) < 0)
		return failure(err);
	/* For its cache, NVRTC would start the driver in every builder. */
	if (compiler_has_cache())
		json_array_append_new(options, json_string("--no-cache"));
	json_array_foreach(given, i, option) {
		const char *word = json_string_value(option);

		if (!is_ours_to_choose(word))
			json_array_append(options, option);
		/* Its value is the next word. */
		i += streq(word, "-arch") || streq(word, "--gpu-architecture");
	}
	*out = STEAL(options);
	return 0;
}

static int fail_with_log(nvrtcProgram program, nvrtcResult code, struct error *err)
{
	autofree char *log = NULL;
	size_t size = 0;

	api.nvrtcGetProgramLogSize(program, &size);
	log = xcalloc(size + 1, 1);
	if (code == NVRTC_ERROR_OUT_OF_MEMORY)
		return fail_memory(err);
	api.nvrtcGetProgramLog(program, log);
	if (code == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
		return fail(err, ERR_FAILED, "the CUDA toolkit is incomplete: %s", log);
	return fail_with_build_log(log, api.nvrtcGetErrorString(code), err);
}

static int run_compiler(nvrtcProgram program, const json_t *options, struct error *err)
{
	autofree const char **words = xcalloc(json_array_size(options), sizeof(*words));
	nvrtcResult code;

	for (size_t i = 0; i < json_array_size(options); i++)
		words[i] = json_string_value(json_array_get(options, i));
	code = api.nvrtcCompileProgram(program, (int)json_array_size(options), words);
	return code == NVRTC_SUCCESS ? 0 : fail_with_log(program, code, err);
}

static int add_cubin(nvrtcProgram program, struct text *cubin, struct error *err)
{
	autofree char *bytes = NULL;
	size_t size = 0;

	if (check(api.nvrtcGetCUBINSize(program, &size), "cannot get the cubin", err) < 0)
		return failure(err);
	if (size == 0)
		return fail(err, ERR_CANDIDATE, "with these options, NVRTC makes no cubin");
	bytes = xmalloc(size);
	if (check(api.nvrtcGetCUBIN(program, bytes), "cannot get the cubin", err) < 0)
		return failure(err);
	text_add_bytes(cubin, bytes, size);
	return 0;
}

/* Appends to @cubin. Each value of @names starts as an address expression, and ends as a symbol. */
static int compile(const struct device *device, const struct text *source, const json_t *given,
		   json_t *names, struct text *cubin, struct error *err)
{
	CLEANUP(destroy_program) nvrtcProgram program = NULL;
	autojson *options = NULL;
	const char *name, *lowered;
	json_t *value;

	if (list_options(device, given, &options, err) < 0 ||
	    check(api.nvrtcCreateProgram(&program, source->data, "kernel.cu", 0, NULL, NULL),
		  "cannot make a program", err) < 0)
		return failure(err);
	json_object_foreach(names, name, value)
		if (check(api.nvrtcAddNameExpression(program, json_string_value(value)), name,
			  err) < 0)
			return failure(err);
	if (run_compiler(program, options, err) < 0)
		return failure(err);
	json_object_foreach(names, name, value) {
		if (api.nvrtcGetLoweredName(program, json_string_value(value), &lowered) !=
		    NVRTC_SUCCESS)
			return fail(err, ERR_CANDIDATE, "the source has no '%s' on the device",
				    name);
		json_string_set_nocheck(value, lowered);
	}
	return add_cubin(program, cubin, err);
}

int cuda_compile_utilities(const struct device *device, struct text *cubin, struct error *err)
{
	autotext source = { 0 };

	text_printf(&source, "%s%s%s%s", fill_prelude, fill_element_source, cuda_sample_source,
		    cuda_utilities_source);
	if (compile(device, &source, NULL, NULL, cubin, err) == 0)
		return 0;
	err->kind = ERR_FAILED;
	return fail_at(err, "cannot build the fill kernel");
}

static void add_names(json_t *names, const struct call *call)
{
	for (size_t i = 0; i <= call->operand_count; i++) {
		const char *name =
			i < call->operand_count ? call->operands[i].symbol : call->launch.entry;

		if (name)
			json_object_set_new(names, name, json_sprintf("&%s", name));
	}
}

int cuda_compile(const struct device *device, const struct build *build, struct error *err)
{
	autojson *names = json_object();
	autotext source = { 0 };
	autotext cubin = { 0 };
	autotext file = { 0 };

	text_add(&source, build->source);
	text_add_signature_checks(&source, build);
	for (size_t i = 0; i < build->call_count; i++)
		add_names(names, &build->calls[i]);
	if (compile(device, &source, build->options, names, &cubin, err) < 0)
		return failure(err);
	text_add_json(&file, names, JSON_COMPACT);
	text_add(&file, "\n");
	text_add_bytes(&file, cubin.data, cubin.length);
	return file_write(build->path, file.data, file.length, err);
}
