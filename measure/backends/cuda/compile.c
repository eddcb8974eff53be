#include "measure/backends/cuda/compile.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/memory.h"
#include "measure/backends/cuda/api.h"
#include "measure/device/accelerator.h"
#include "measure/device/build_log.h"
#include "measure/device/signature.h"

/* From Hopper on, only a cubin for "sm_90a" and so on may use all of a chip's instructions. */
#define FIRST_WITH_OWN_FEATURES 90
#define MAX_ARCHITECTURES 128
#define TENSOR_MAP_BYTES 128

/* The texts of sample.h, signature.cuh and utilities.cu. */
extern const char cuda_sample_source[], cuda_signature_source[], cuda_utilities_source[];

static const char fill_prelude[] =
	"typedef unsigned long long fill_word;\n#define FILL_FUNCTION static __device__\n"
	"#define FILL_GLOBAL\n#define FILL_CLZ __clzll\n";

/* Vectors are not among them: kernels use float4 and int4 to move data of any type. */
static const char *const scalar_types[] = {
	"double", "float",	   "short",	   "unsigned short", "int",
	"long",	  "unsigned long", "unsigned int", "long long",	     "unsigned long long",
};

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

/* Without -default-device, NVRTC refuses even a generic lambda inside a kernel. */
static int run_compiler(nvrtcProgram program, int64_t capability, const json_t *given,
			struct error *err)
{
	autofree char *architecture =
		format_string("-arch=sm_%" PRId64 "%s", capability,
			      capability >= FIRST_WITH_OWN_FEATURES ? "a" : "");
	autofree char *headers = format_string("-I%s/include", cuda_toolkit());
	autofree char *cccl = format_string("%s/cccl", headers);
	const char *const own[] = { "-default-device", architecture, headers, cccl };
	autofree const char **words =
		xcalloc(ARRAY_SIZE(own) + 1 + json_array_size(given), sizeof(*words));
	int count = ARRAY_SIZE(own);
	nvrtcResult code;

	memcpy(words, own, sizeof(own));
	/* For its cache, NVRTC would start the driver in every builder. */
	if (compiler_has_cache())
		words[count++] = "--no-cache";
	for (size_t i = 0; i < json_array_size(given); i++) {
		const char *word = json_string_value(json_array_get(given, i));

		if (!is_ours_to_choose(word))
			words[count++] = word;
		/* Its value is the next word. */
		i += streq(word, "-arch") || streq(word, "--gpu-architecture");
	}
	code = api.nvrtcCompileProgram(program, count, words);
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
	int64_t capability = device->target->facts[FACT_COMPUTE_CAPABILITY];
	const char *name, *lowered;
	json_t *value;

	if (check_architecture(capability, err) < 0 ||
	    check(api.nvrtcCreateProgram(&program, source->data, "kernel.cu", 0, NULL, NULL),
		  "cannot make a program", err) < 0)
		return failure(err);
	json_object_foreach(names, name, value)
		if (check(api.nvrtcAddNameExpression(program, json_string_value(value)), name,
			  err) < 0)
			return failure(err);
	if (run_compiler(program, capability, given, err) < 0)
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

static void add_size_check(struct text *source, const struct call *call)
{
	autotext sizes = { 0 };
	autotext words = { 0 };

	for (size_t i = 0; i < call->operand_count; i++) {
		const struct operand *operand = &call->operands[i];
		unsigned size = operand->map.rank > 0 ? TENSOR_MAP_BYTES
				: operand->is_buffer  ? 0
						      : operand->type->bits / 8;

		if (operand->is_withheld)
			continue;
		text_printf(&sizes, "%s%u", sizes.length > 0 ? ", " : "", size);
		text_add_item(&words, operand->map.rank > 0 ? "tensor map"
				      : operand->is_buffer  ? "pointer"
							    : operand->type->name);
	}
	text_printf(source,
		    "static_assert(autotune_same<autotune_entry<decltype(&%s)>::autotune_takes, "
		    "autotune_sizes<%s>>::autotune_is,\n"
		    "\"%s does not take what the task gives it: (%s)\");\n",
		    call->launch.entry, text_string(&sizes), call->launch.entry,
		    text_string(&words));
}

/* The operand at @index is the entry's parameter at @position. */
static void add_type_checks(struct text *source, const struct call *call, size_t index,
			    size_t position)
{
	struct error mismatch;

	for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
		if (c_type_suits(c_type_in(scalar_types[i]), &call->operands[index]))
			continue;
		fail_signature(call, index, scalar_types[i], &mismatch);
		text_printf(source,
			    "static_assert(!autotune_same<autotune_entry<decltype(&%s)>::"
			    "autotune_at<%zu>::autotune_element, %s>::autotune_is, \"%s\");\n",
			    call->launch.entry, position, scalar_types[i], mismatch.message);
	}
}

/* A launch copies raw bytes, so nothing else would notice that a task and its kernel disagree. */
static void add_signature_checks(struct text *source, const struct build *build)
{
	text_printf(source,
		    "\n#line 1 \"the call that args describes\"\n#if __cplusplus >= 201103L\n%s",
		    cuda_signature_source);
	for (const struct call *call = build->calls; call < build->calls + build->call_count;
	     call++) {
		add_size_check(source, call);
		for (size_t i = 0, position = 0; i < call->operand_count; i++) {
			if (call->operands[i].is_withheld)
				continue;
			if (call->operands[i].name)
				add_type_checks(source, call, i, position);
			position++;
		}
	}
	text_add(source, "#endif\n");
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
	add_signature_checks(&source, build);
	for (size_t i = 0; i < build->call_count; i++)
		add_names(names, &build->calls[i]);
	if (compile(device, &source, build->options, names, &cubin, err) < 0)
		return failure(err);
	text_add_json(&file, names, JSON_COMPACT);
	text_add(&file, "\n");
	text_add_bytes(&file, cubin.data, cubin.length);
	return file_write(build->path, file.data, file.length, err);
}
