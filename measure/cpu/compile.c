#include "core/process.h"
#include "measure/cpu/cpu.h"

/* Code is generated as by the `cc -O2 -march=native` that users build tuned kernels with. */
static const char *const standard_options[] = {
	"-O2",
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__arm__) || \
	defined(__s390x__)
	"-march=native",
#elif defined(__powerpc__)
	"-mcpu=native",
#endif
	"-shared",
	"-fPIC",
	"-pipe",
	"-pthread",
	/* The kernel's names must not be confused with the C library's, or with ours. */
	"-fvisibility=hidden",
	/* A missing function is a compile failure, not a surprise at the first call. */
	"-Werror=implicit-function-declaration",
	"-Wl,-z,defs",
};

int cpu_compile(const char *compiler, const struct build *build, struct error *err)
{
	size_t count = 0, option_count = json_array_size(build->options);
	autofree const char **argv =
		calloc(ARRAY_SIZE(standard_options) + option_count + 6, sizeof(*argv));
	autofree char *source_path = format_string("%s.c", build->path);
	autotext log = { 0 };
	int status, wait_status = 0;

	if (!argv || !source_path)
		return fail_memory(err);
	argv[count++] = compiler;
	for (size_t i = 0; i < ARRAY_SIZE(standard_options); i++)
		argv[count++] = standard_options[i];
	argv[count++] = "-o";
	argv[count++] = build->path;
	argv[count++] = source_path;
	for (size_t i = 0; i < option_count; i++)
		argv[count++] = json_string_value(json_array_get(build->options, i));
	/* Reading libm is a fifth of a small kernel's build, so others get it only if they must. */
	argv[count] = strstr(build->source, "math.h") ? "-lm" : NULL;

	status = cpu_write_source(build, source_path, err);
	if (status == 0)
		status = process_capture(argv, &log, &wait_status, err);
	if (status == 0 && wait_status != 0 && !argv[count] &&
	    strstr(text_string(&log), "undefined")) {
		argv[count] = "-lm";
		text_free(&log);
		status = process_capture(argv, &log, &wait_status, err);
	}
	unlink(source_path);
	if (status < 0 || wait_status == 0)
		return status;
	if (process_was_told_to_end(wait_status))
		return fail(err, ERR_FAILED, "the compiler %s", process_ending(wait_status).string);
	return fail_with_build_log(text_string(&log), "the compiler failed", err);
}

void text_add_compiler_version(struct text *text, const char *compiler)
{
	const char *const argv[] = { compiler, "--version", NULL };
	autotext output = { 0 };
	struct error ignored;
	int wait_status;

	if (process_capture(argv, &output, &wait_status, &ignored) == 0 && wait_status == 0)
		text_add_bytes(text, text_string(&output), strcspn(text_string(&output), "\n"));
}
