#include "measure/backends/cpu/compile.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "measure/backends/cpu/caller.h"
#include "measure/device/build_log.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/options.h"

/* These would hide or reword the warnings that cpu_check_signature() reads. */
#define MESSAGE_OPTIONS                                                                        \
	"@(-w|--no-warnings|-fdiagnostics-*|-fno-diagnostics-*|-fcolor-diagnostics|-fmessage-" \
	"length=*)"

/* A path need not be UTF-8. */
void command_add(json_t *command, const char *format, ...)
{
	autofree char *word = NULL;
	va_list arguments;

	va_start(arguments, format);
	word = vformat_string(format, arguments);
	va_end(arguments);
	json_array_append_new(command, json_string_nocheck(word));
}

int command_new(const char *compiler, json_t **out, struct error *err)
{
	if (compiler_words(compiler, out, err) < 0)
		return failure(err);
	for (const char *const *option = standard_host_options; *option; option++)
		command_add(*out, "%s", *option);
	command_add(*out, "-fPIC");
	command_add(*out, "-pthread");
	/* The kernel's names must not be confused with the C library's, or with ours. */
	command_add(*out, "-fvisibility=hidden");
	return 0;
}

void command_add_linking(json_t *command)
{
	const char *dirs = env_value("LD_LIBRARY_PATH");

	command_add(command, "-shared");
	/* A missing function is a compile failure, not a surprise at the first call. */
	command_add(command, "-Wl,-z,defs");
	/* A job's search path was not there when this process started, so the loader lacks it. */
	if (dirs) {
		command_add(command, "-Wl,--disable-new-dtags");
		command_add(command, "-Xlinker");
		command_add(command, "-rpath=%s", dirs);
	}
}

int command_run(const json_t *command, struct text *log, struct error *err)
{
	autofree const char **argv = xcalloc(json_array_size(command) + 1, sizeof(*argv));
	size_t count = 0, i;
	int wait_status;
	json_t *word;

	json_array_foreach(command, i, word)
		if (!pattern_matches(MESSAGE_OPTIONS, json_string_value(word)))
			argv[count++] = json_string_value(word);
	text_free(log);
	if (process_capture(argv, log, &wait_status, err) < 0)
		return failure(err);
	if (wait_status == 0)
		return 0;
	if (process_was_told_to_end(wait_status))
		return fail(err, ERR_FAILED, "the compiler %s", process_ending(wait_status).string);
	return fail_with_build_log(text_string(log), "the compiler failed", err);
}

static void add_options(json_t *command, const struct build *build, const char *source_path,
			bool is_for_job)
{
	command_add(command, "-pipe");
	command_add(command, "-Werror=implicit-function-declaration");
	command_add_linking(command);
	command_add(command, "-o");
	command_add(command, "%s", build->path);
	command_add(command, "%s", source_path);
	json_array_extend(command, build->options);
	if (is_for_job) {
		command_add(command, "-MD");
		command_add(command, "-MF%s" BUILD_HEADER_LIST, build->path);
		command_add(command, "-Wl,--dependency-file=%s" BUILD_LIBRARY_LIST, build->path);
	}
}

/* Reading libm is a fifth of a small kernel's build, so most get it only if they must. */
static int run_with_libm_if_needed(json_t *command, const char *source, struct text *log,
				   struct error *err)
{
	if (!strstr(source, "math.h")) {
		int status = command_run(command, log, err);

		if (status != ERR_CANDIDATE || !strstr(text_string(log), "undefined"))
			return status;
	}
	command_add(command, "-lm");
	return command_run(command, log, err);
}

int cpu_compile(const char *compiler, const struct build *build, bool is_for_job, struct error *err)
{
	autofree char *source_path = format_string("%s.c", build->path);
	autojson *command = NULL;
	autotext source = { 0 };
	autotext log = { 0 };
	int status;

	if (command_new(compiler, &command, err) < 0)
		return failure(err);
	add_options(command, build, source_path, is_for_job);
	text_add(&source, build->source);
	text_add_c_callers(&source, &(struct callers){ build->calls, build->call_count, false });
	status = file_write(source_path, source.data, source.length, err);
	if (status == 0)
		status = run_with_libm_if_needed(command, build->source, &log, err);
	unlink(source_path);
	if (status < 0 || !is_for_job)
		return status;
	return cpu_check_signature(build->calls, build->call_count, text_string(&log), err);
}
