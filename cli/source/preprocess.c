#include "cli/source/preprocess.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "cli/source/edit.h"
#include "cli/source/token.h"
#include "task/source/escape.h"
#include "task/toolchain/compiler.h"
#include "task/toolchain/options.h"

/* A stored task may be another user's, so the compiler gets no option that could run code. */
#define PREPROCESSOR_OPTIONS                                                                 \
	"@(-I?*|-isystem?*|-iquote?*|-idirafter?*|-std=*|-stdlib=*|-O*|-m!(llvm*)|-pthread|" \
	"-fopenmp*|-f?(no-)@(fast-math|finite-math-only|?(un)signed-char|exceptions|rtti))"
#define MAX_CARRIED_INCLUDES 256
#define INCLUDE_MARK "autotune_includes"

static const char *const language_options[LANGUAGE_COUNT][8] = {
	[LANGUAGE_C] = { "-xc", "-dD", "-D__LINE__=0", "-D__COUNTER__=0" },
	[LANGUAGE_CXX] = { "-xc++", "-dD", "-D__LINE__=0", "-D__COUNTER__=0" },
	[LANGUAGE_FORTRAN] = { "-xf95-cpp-input", "-cpp", "-ffree-form", "-P" },
};

static const char *compiler_of(const struct variant *variant, const struct language *language)
{
	const struct task *task = variant->shape->task;
	const char *compiler = env_value(language->variable);

	if (variant->compiler && task->kind->is_host && language == task->source.language)
		return variant->compiler;
	return compiler ? compiler : language->compiler;
}

static void add_words(json_t *words, const char *const *list, size_t limit)
{
	for (size_t i = 0; i < limit && list[i]; i++)
		json_array_append_new(words, json_string(list[i]));
}

static int make_command(const struct variant *variant, const struct language *language,
			bool is_native, json_t **words, struct error *err)
{
	json_t *option;
	size_t i;

	if (compiler_words(compiler_of(variant, language), words, err) < 0)
		return failure(err);
	add_words(*words, standard_host_options, is_native ? SIZE_MAX : 1);
	add_words(*words, language_options[language->id], SIZE_MAX);
	json_array_foreach(variant->options, i, option)
		if (variant->shape->task->kind->is_host &&
		    pattern_matches(PREPROCESSOR_OPTIONS, json_string_value(option)) &&
		    language_takes_option(language, json_string_value(option)))
			json_array_append(*words, option);
	add_words(*words, (const char *const[]){ "-w", "-E", "-", NULL }, SIZE_MAX);
	return 0;
}

/* 1 if the command fails. It may have printed something all the same. */
static int filter_through(const json_t *words, const char *code, struct text *out, struct text *log,
			  struct error *err)
{
	autofree const char **argv = xcalloc(json_array_size(words) + 1, sizeof(*argv));
	autoclose int input = memfd_create("source", MFD_CLOEXEC);
	autoclose int output = memfd_create("output", MFD_CLOEXEC);
	autoclose int messages = memfd_create("messages", MFD_CLOEXEC);
	int wait_status;
	pid_t pid;

	for (size_t i = 0; i < json_array_size(words); i++)
		argv[i] = json_string_value(json_array_get(words, i));
	if (input < 0 || output < 0 || messages < 0 || write_all(input, code, strlen(code)) < 0 ||
	    lseek(input, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot pass the source to %s", argv[0]);
	if (process_spawn(&(struct spawn){ argv, { input, output, messages }, 3, false }, &pid,
			  err) < 0)
		return failure(err);
	wait_status = process_wait(pid);
	text_free(out);
	text_free(log);
	if (file_read_from_start(output, out, err) < 0 ||
	    file_read_from_start(messages, log, err) < 0)
		return failure(err);
	return wait_status != 0;
}

static int run(const struct variant *variant, const struct language *language, const char *code,
	       struct text *out, struct text *log, struct error *err)
{
	int status = 1;

	/* A cross compiler refuses -march=native. */
	for (int is_native = 1; is_native >= 0 && status == 1; is_native--) {
		autojson *words = NULL;

		if (make_command(variant, language, is_native, &words, err) < 0)
			return failure(err);
		status = filter_through(words, code, out, log, err);
	}
	return status;
}

/* The next "#include" that no earlier line continues, up to its operand. NULL at the end. */
static const char *next_include(const char **at)
{
	struct token before = { .kind = TOKEN_NEWLINE }, token;

	for (; (token = token_next(at)).kind != TOKEN_END; before = token)
		if (before.kind == TOKEN_NEWLINE && token_is(token, "#") &&
		    token_is(token_next(at), "include"))
			return token.start;
	return NULL;
}

/* The host has none of a device's headers, and what they declare keeps its name anyway. */
static void drop_includes(const char *code, struct text *out)
{
	struct edit edit = { .copied = code };

	for (const char *line; (line = next_include(&code));)
		edit_replace(&edit, line, strcspn(line, "\n"), " ");
	edit_finish(&edit, out);
}

int preprocess(const struct variant *variant, const struct language *language, const char *code,
	       struct text *out, struct error *err)
{
	bool is_host = variant->shape->task->kind->is_host;
	autotext alone = { 0 };
	autotext log = { 0 };
	const char *cause;
	int status;

	if (!is_host)
		drop_includes(code, &alone);
	status = run(variant, language, is_host ? code : alone.data, out, &log, err);
	/* Nor has the host a device's macros, for lack of which an #error may be reached. */
	if (status <= 0 || (!is_host && out->length > 0))
		return MIN(status, 0);
	cause = strcasestr(text_string(&log), "error");
	cause = cause ? cause : text_string(&log);
	return fail_input(err, "%s cannot preprocess it: %.*s", compiler_of(variant, language),
			  (int)strcspn(cause, "\n"), cause);
}

/* Sets *@header to the text of what the include at @line names, or to NULL. */
static int find_carried(const struct variant *variant, const struct task_source *source,
			const char *start, const char *operand, const char **header,
			struct error *err)
{
	autofree char *code = format_string("%s" INCLUDE_MARK "%.*s\n", start,
					    (int)strcspn(operand, "\n"), operand);
	autotext expanded = { 0 };
	autotext log = { 0 };
	const char *name;

	/* It ends early, and so perhaps within an #if, which is an error of no matter here. */
	if (run(variant, source->language, code, &expanded, &log, err) < 0)
		return failure(err);
	name = strstr(text_string(&expanded), INCLUDE_MARK);
	name = name ? strpbrk(name, "\"<") : NULL;
	*header = name ? json_string_value(json_object_getn(source->headers, name + 1,
							    strcspn(name + 1, "\">")))
		       : NULL;
	return 0;
}

int paste_carried_headers(const struct variant *variant, const struct task_source *source,
			  const char *macros, struct text *code, struct error *err)
{
	const char *at = text_string(code), *line;

	for (size_t count = 0; source->headers && (line = next_include(&at));) {
		size_t offset = (size_t)(line - code->data);
		struct edit edit = { .copied = code->data };
		autofree char *start = NULL;
		autotext pasted = { 0 };
		const char *header;

		if (token_next(&(const char *){ at }).kind != TOKEN_NAME)
			continue;
		if (++count > MAX_CARRIED_INCLUDES)
			return fail_input(err, "over %d headers are included through macros",
					  MAX_CARRIED_INCLUDES);
		start = format_string("%s%.*s", macros, (int)offset, code->data);
		if (find_carried(variant, source, start, at, &header, err) < 0)
			return failure(err);
		if (!header)
			continue;
		text_add_unescaped(&pasted, header);
		edit_replace(&edit, line, strcspn(line, "\n"), "%s\n#line 1 \"<stdin>\"",
			     text_string(&pasted));
		edit_finish(&edit, code);
		at = code->data + offset;
	}
	return 0;
}
