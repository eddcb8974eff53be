#include "measure/compile/object.h"

#include <glob.h>
#include <stdio.h>

#include "base/directory.h"
#include "base/memory.h"
#include "measure/backends/cpu/compile.h"
#include "measure/compile/cache.h"
#include "task/source/escape.h"
#include "task/source/include.h"
#include "task/source/words.h"

/* This bounds the room that a job's objects take. */
#define MAX_KEPT_VARIANTS 256
/* These can define macros before the source's first line, whose bodies no poison would reach. */
#define EARLY_INPUTS \
	"@(-include*|-imacros*|--include*|--imacros*|\\@*|-specs*|-Wp,*|-Xpreprocessor)"
/* So that a header's name may start with "../" as often as MAX_HEADER_CLIMBS allows. */
#define HEADER_DIR "i/i/i/i"

const char *compiler_of(const struct language *language)
{
	return env_value(language->variable) ? env_value(language->variable) : language->compiler;
}

int options_add_carried_headers(json_t *options, const struct task_source *source,
				struct error *err)
{
	autoentry entry = CACHE_ENTRY_INIT;
	autotext key = { 0 };
	const char *name;
	json_t *escaped;

	if (!source->headers)
		return 0;
	text_printf(&key, "the headers of %s", source->name);
	if (cache_open(&key, &entry, err) < 0)
		return failure(err);
	json_array_insert_new(options, 0, json_sprintf("-I%s/" HEADER_DIR, entry.dir));
	if (entry.is_done)
		return 0;
	json_object_foreach(source->headers, name, escaped) {
		autofree char *path = format_string(HEADER_DIR "/%s", name);
		autotext text = { 0 };

		text_add_unescaped(&text, json_string_value(escaped));
		if (cache_write(&entry, path, &text, err) < 0)
			return failure(err);
	}
	return cache_mark_done(&entry, err);
}

bool object_is_kept(const struct object *object)
{
	return object->variants <= MAX_KEPT_VARIANTS;
}

/* One way to compile an object. */
struct attempt {
	struct object *object;
	json_t *command;
	json_t *words; /* that are in the source and in the command */
	struct text text, key;
};

static void attempt_free(struct attempt *attempt)
{
	json_decref(attempt->command);
	json_decref(attempt->words);
	text_free(&attempt->text);
	text_free(&attempt->key);
}

static double count_values(const struct workload *workload, const char *macro)
{
	int param = task_find_param(workload->task, macro);

	return param < 0 ? 1 : (double)workload->values[param].count;
}

/*
 * Defines only the macros that the source names. It may still come by others, in an outside header
 * or by pasting tokens, so those are poisoned: the compiler then fails at any mention of them.
 */
static void add_macros(struct attempt *attempt, bool defines_all)
{
	struct object *object = attempt->object;
	autotext defined = { 0 };

	for (const char *line = object->macros; *line; line = strchr(line, '\n') + 1) {
		const char *start = line + strlen("#define ");
		autofree char *name = xstrndup(start, strcspn(start, " "));

		if (defines_all || json_object_get(attempt->words, name)) {
			text_add_bytes(&defined, line, strcspn(line, "\n") + 1);
			object->variants *= count_values(object->workload, name);
		} else if (object->source->language->has_c_tokens) {
			text_printf(&attempt->text, "#pragma GCC poison %s\n", name);
		}
	}
	text_add(&attempt->text, text_string(&defined));
}

/* One macro's value may name another. */
static void add_words_of_values(struct attempt *attempt)
{
	const struct object *object = attempt->object;
	struct error ignored;
	size_t count;

	do {
		count = json_object_size(attempt->words);
		for (const char *line = object->macros; *line; line = strchr(line, '\n') + 1) {
			const char *name = line + strlen("#define ");
			autofree char *rest = xstrndup(name, strcspn(name, "\n"));

			if (json_object_getn(attempt->words, name, strcspn(name, " ")))
				words_collect(attempt->words, rest, C_LANGUAGE, &ignored);
		}
	} while (json_object_size(attempt->words) > count);
}

static bool has_unwritten_names(const struct attempt *attempt)
{
	const struct task_source *source = attempt->object->source;
	const char *code = source->text;
	struct include include;
	json_t *word;
	size_t i;

	json_array_foreach(attempt->object->options, i, word)
		if (pattern_matches(EARLY_INPUTS, json_string_value(word)))
			return true;
	if (strpbrk(compiler_of(source->language), "=@") ||
	    strstr(compiler_of(source->language), " -i"))
		return true;
	if (source->language->has_c_tokens)
		return false;
	/* Fortran's preprocessor has no poison, and pastes with an empty comment. */
	return strstr(code, "/*") || include_next(&code, &include);
}

/*
 * A file in lower case is not meant for the preprocessor, which would take some of its comments for
 * C's. Without it, though, there is no list of the modules and files that were read.
 */
static bool is_preprocessed(const struct attempt *attempt)
{
	const struct task_source *source = attempt->object->source;

	if (pattern_matches("*.F*([!.])", source->name) ||
	    (!strstr(source->text, "/*") && !strstr(source->text, "\\\n")))
		return true;
	for (const char *line = attempt->object->macros; *line; line = strchr(line, '\n') + 1) {
		const char *name = line + strlen("#define ");

		if (json_object_getn(attempt->words, name, strcspn(name, " ")))
			return true;
	}
	return false;
}

static void add_unprocessed(struct text *text, const char *code)
{
	for (size_t length; *code; code += length) {
		if (after_prefix(code, "#line ")) {
			text_add(text, "#");
			code += strlen("#line");
		}
		length = strcspn(code, "\n");
		length += code[length] == '\n';
		text_add_bytes(text, code, length);
	}
}

static bool names_module(const struct attempt *attempt, const char *path)
{
	autofree char *name = xstrndup(basename(path), strcspn(basename(path), ".@"));

	return strcasestr(attempt->text.data, name);
}

/* It is shown only the modules that it names, and is compiled again only if those have changed. */
static void add_modules(struct attempt *attempt, json_t *search_options)
{
	struct object *object = attempt->object;

	for (const struct object *other = object->earlier;
	     other < object->earlier + object->earlier_count; other++) {
		autofree char *pattern = format_string("%s/*mod", other->dir);
		bool is_used = false;
		glob_t found = { 0 };

		if (other->source->language->has_modules)
			glob(pattern, 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			is_used |= names_module(attempt, found.gl_pathv[i]);
		for (size_t i = 0; i < found.gl_pathc && is_used; i++)
			cache_read(".", found.gl_pathv[i], &attempt->key);
		if (is_used) {
			command_add(search_options, "-I%s", other->dir);
			object->variants = MAX(object->variants, other->variants);
		}
		globfree(&found);
	}
}

static bool may_bind_to_c(const struct task_source *source)
{
	return source->language->has_modules && strcasestr(source->text, "bind");
}

static int run_compiler(const struct attempt *attempt, struct cache_entry *entry,
			const json_t *search_options, bool lists_headers, struct error *err)
{
	const struct task_source *source = attempt->object->source;
	bool has_own_extension = pattern_matches(source->language->files, source->name);
	autofree char *name = format_string("%s%s", basename(source->name),
					    has_own_extension ? "" : source->language->extension);
	autofree char *path = format_string("%s/%s", entry->dir, name);
	autojson *command = json_copy(attempt->command);
	autotext log = { 0 };
	int status;

	if (lists_headers) {
		command_add(command, "-MD");
		command_add(command, "-MF%s/" OBJECT_HEADER_LIST, entry->dir);
	}
	if (source->language->has_modules)
		command_add(command, "-J%s", entry->dir);
	if (may_bind_to_c(source))
		command_add(command, "-fdump-tree-cfg=%s/" OBJECT_FUNCTIONS, entry->dir);
	json_array_extend(command, (json_t *)search_options);
	json_array_extend(command, attempt->object->options);
	command_add(command, "-o");
	command_add(command, "%s/" OBJECT_FILE, entry->dir);
	command_add(command, "%s", path);
	if (cache_write(entry, name, &attempt->text, err) < 0)
		return failure(err);
	status = command_run(command, &log, err);
	unlink(path);
	if (status < 0 || cache_write(entry, OBJECT_LOG, &log, err) < 0)
		return failure(err);
	return cache_mark_done(entry, err);
}

static int make_command(struct attempt *attempt, struct error *err)
{
	const struct object *object = attempt->object;
	const struct language *language = object->source->language;

	if (command_new(compiler_of(language), &attempt->command, err) < 0)
		return failure(err);
	command_add(attempt->command, "-c");
	/* The link drops what the entries do not need, and with it all that those parts need. */
	command_add(attempt->command, "-ffunction-sections");
	command_add(attempt->command, "-fdata-sections");
	if (language == C_LANGUAGE)
		command_add(attempt->command, "-Werror=implicit-function-declaration");
	/* Fortran's prototypes would go down the pipe to the assembler. */
	if (!language->has_modules) {
		command_add(attempt->command, "-pipe");
	} else {
		command_add(attempt->command, "-fno-semantic-interposition");
		command_add(attempt->command, "-ffree-line-length-none");
	}
	if (may_bind_to_c(object->source))
		command_add(attempt->command, "-fc-prototypes");
	return 0;
}

static int compile(struct object *object, bool defines_all, struct error *err)
{
	CLEANUP(attempt_free) struct attempt attempt = { .object = object, .words = json_object() };
	const struct language *language = object->source->language;
	autojson *search_options = json_array();
	autoentry entry = CACHE_ENTRY_INIT;
	bool has_preprocessor;
	size_t options_at;

	if (make_command(&attempt, err) < 0)
		return failure(err);
	text_printf(&attempt.key, "%s\n%s\n", compiler_of(language), object->source->name);
	options_at = attempt.key.length;
	text_add_json(&attempt.key, object->options, JSON_COMPACT);
	if (words_collect(attempt.words, object->source->text, language, err) < 0 ||
	    words_collect(attempt.words, object->callers, language, err) < 0 ||
	    words_collect(attempt.words, attempt.key.data + options_at, language, err) < 0)
		return failure(err);
	add_words_of_values(&attempt);
	has_preprocessor = language->has_c_tokens || is_preprocessed(&attempt);
	object->variants = object->option_variants;
	if (has_preprocessor) {
		add_macros(&attempt, defines_all || has_unwritten_names(&attempt));
		text_printf(&attempt.text, "%s%s", object->source->text, object->callers);
	} else {
		add_unprocessed(&attempt.text, object->source->text);
	}
	if (language->has_modules) {
		command_add(attempt.command, has_preprocessor ? "-cpp" : "-nocpp");
		add_modules(&attempt, search_options);
	}
	text_printf(&attempt.key, "%s\n%s", object_is_kept(object) ? "" : object->owner,
		    text_string(&attempt.text));
	if (cache_open(&attempt.key, &entry, err) < 0)
		return failure(err);
	memcpy(object->dir, entry.dir, sizeof(object->dir));
	return entry.is_done
		       ? 0
		       : run_compiler(&attempt, &entry, search_options, has_preprocessor, err);
}

/* The job notes each source that tripped over the poison, so that it does so only once. */
int object_make(struct object *object, struct error *err)
{
	const struct digest name = digest_of(object->source->name, strlen(object->source->name));
	autofree char *mark = format_string("cache/poisoned-%s", digest_hex(&name).string);
	int status;

	if (access(mark, F_OK) == 0)
		return compile(object, true, err);
	status = compile(object, false, err);
	if (status != ERR_CANDIDATE || !strstr(err->message, "poison"))
		return status;
	return directory_create(mark, err) < 0 ? failure(err) : compile(object, true, err);
}
