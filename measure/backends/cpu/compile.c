#include "measure/backends/cpu/compile.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/process.h"
#include "measure/backends/cpu/caller.h"
#include "measure/device/build_log.h"
#include "task/toolchain/compiler.h"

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

/* These would hide or reword the warnings that cpu_check_signature() reads. */
#define MESSAGE_OPTIONS                                                                        \
	"@(-w|--no-warnings|-fdiagnostics-*|-fno-diagnostics-*|-fcolor-diagnostics|-fmessage-" \
	"length=*)"

/* A path need not be UTF-8. */
static void add_word(json_t *words, const char *word)
{
	json_array_append_new(words, json_string_nocheck(word));
}

static void add_joined(json_t *words, const char *start, const char *middle, const char *end)
{
	autofree char *word = format_string("%s%s%s", start, middle, end);

	add_word(words, word);
}

/* A job's search path was not there when this process started, so the loader does not know it. */
static void add_library_path(json_t *words)
{
	const char *dirs = env_value("LD_LIBRARY_PATH");

	if (!dirs)
		return;
	add_word(words, "-Wl,--disable-new-dtags");
	add_word(words, "-Xlinker");
	add_joined(words, "-rpath=", dirs, "");
}

static void add_options(json_t *words, const struct build *build, const char *source_path,
			bool is_for_job)
{
	for (size_t i = 0; i < ARRAY_SIZE(standard_options); i++)
		add_word(words, standard_options[i]);
	add_word(words, "-o");
	add_word(words, build->path);
	add_word(words, source_path);
	if (is_for_job)
		add_library_path(words);
	if (build->options)
		json_array_extend(words, build->options);
	if (is_for_job) {
		add_word(words, "-MD");
		add_joined(words, "-MF", build->path, BUILD_HEADER_LIST);
		add_joined(words, "-Wl,--dependency-file=", build->path, BUILD_LIBRARY_LIST);
	}
}

static int run_compiler(const json_t *words, bool links_libm, struct text *log, int *wait_status,
			struct error *err)
{
	autofree const char **argv = xcalloc(json_array_size(words) + 2, sizeof(*argv));
	size_t count = 0, i;
	json_t *word;

	json_array_foreach(words, i, word)
		if (fnmatch(MESSAGE_OPTIONS, json_string_value(word), FNM_EXTMATCH) != 0)
			argv[count++] = json_string_value(word);
	argv[count] = links_libm ? "-lm" : NULL;
	text_free(log);
	return process_capture(argv, log, wait_status, err);
}

int cpu_compile(const char *compiler, const struct build *build, bool is_for_job, struct error *err)
{
	/* Reading libm is a fifth of a small kernel's build, so others get it only if they must. */
	bool links_libm = strstr(build->source, "math.h");
	autofree char *source_path = format_string("%s.c", build->path);
	autojson *words = NULL;
	autotext log = { 0 };
	int status, wait_status = 0;

	if (compiler_words(compiler, &words, err) < 0)
		return failure(err);
	add_options(words, build, source_path, is_for_job);
	status = cpu_write_source(build, source_path, err);
	if (status == 0)
		status = run_compiler(words, links_libm, &log, &wait_status, err);
	if (status == 0 && wait_status != 0 && !links_libm &&
	    strstr(text_string(&log), "undefined"))
		status = run_compiler(words, true, &log, &wait_status, err);
	unlink(source_path);
	if (status < 0)
		return status;
	if (wait_status == 0)
		return is_for_job ? cpu_check_signature(build, text_string(&log), err) : 0;
	if (process_was_told_to_end(wait_status))
		return fail(err, ERR_FAILED, "the compiler %s", process_ending(wait_status).string);
	return fail_with_build_log(text_string(&log), "the compiler failed", err);
}
