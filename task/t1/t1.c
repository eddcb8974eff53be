#include "task/t1/t1.h"

#include <strings.h>

#include "task/builtin_path.h"
#include "task/source/files.h"
#include "task/t1/args.h"
#include "task/t1/budget.h"
#include "task/t1/launch.h"
#include "task/t1/space.h"
#include "task/toolchain/pkg_config.h"

#define RESERVED_NAME_SUFFIX "-t1"
#define BLANKS " \t\r\n"

/* Fields of our own task files for what T1 cannot say. They pass through as they are. */
static const char *const own_fields[] = {
	"init",	    "verify",	       "reference",    "before",     "entry_args",
	"threads",  "sources",	       "libraries",    "pkg_config", "pkg_config_flags",
	"compiler", "workspace_bytes", "reproducible", "headers",
};

/* What a file may call its Language, besides the back ends' own, to run on the CPU. */
#define HOST_LANGUAGES "@([Cc]++|[Ff]ortran)"

bool t1_recognise(const json_t *document)
{
	return json_object_get(document, "ConfigurationSpace") ||
	       json_object_get(document, "KernelSpecification");
}

static int choose_backend(struct t1 *t1, const char *language)
{
	autotext known = { 0 };

	if (pattern_matches(HOST_LANGUAGES, language))
		language = HOST_KIND->language;
	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		t1->kind = &backend_kinds[i];
		if (strcasecmp(language, t1->kind->language) == 0)
			return 0;
		if (i + 1 < BACKEND_COUNT)
			text_add_item(&known, t1->kind->language);
	}
	return fail_input(t1->err, "Language: '%s' is none of %s and %s", language,
			  text_string(&known), t1->kind->language);
}

/* A kernel's name may be C++'s, such as add<float>, or one that a built-in task has taken. */
static void put_name(struct t1 *t1, const char *kernel_name)
{
	size_t length = strnlen(kernel_name, TASK_MAX_NAME - strlen(RESERVED_NAME_SUFFIX));
	char name[TASK_MAX_NAME] = "";

	for (size_t i = 0; i < length; i++)
		name[i] = (char)(strchr(IDENTIFIER_CHARACTERS, kernel_name[i]) ? kernel_name[i]
									       : '_');
	t1_put(t1, t1->definition, "name",
	       json_sprintf("%s%s", name, is_built_in_name(name) ? RESERVED_NAME_SUFFIX : ""));
}

static int put_entry(struct t1 *t1, const char *kernel_name)
{
	const struct language *language =
		language_of_file(json_get_string(t1->kernel, "KernelFile"));
	bool is_valid = t1->kind->is_host && language->has_cxx_names
				? is_cxx_name(kernel_name)
				: backend_takes_name(t1->kind, kernel_name);

	t1_put(t1, t1->definition, "entry", json_string(is_valid ? kernel_name : "unknown"));
	return is_valid ? 0
			: fail_input(t1->err, "KernelName: '%s' is not a plain function's name",
				     kernel_name);
}

/* Both tuners join their options with spaces, so one string may hold several, or none. */
static void split_option(struct t1 *t1, const char *at, json_t *words)
{
	const char *separators = strpbrk(at, "\"'") ? "" : BLANKS;

	for (; *(at += strspn(at, BLANKS)); at += strcspn(at, separators))
		t1_push(t1, words, json_stringn(at, strcspn(at, separators)));
}

/* The compiler runs elsewhere, so the headers that -I leads to must travel with the source. */
static json_t *list_include_dirs(struct t1 *t1, const json_t *options)
{
	json_t *dirs = json_array(), *option;
	size_t i;

	json_array_foreach(options, i, option) {
		const char *dir = after_prefix(json_string_value(option), "-I");

		if (dir && !*dir)
			dir = json_string_value(json_array_get(options, i + 1));
		if (dir)
			t1_push(t1, dirs, json_string(dir));
	}
	return dirs;
}

static int put_options(struct t1 *t1)
{
	autojson *options = json_array();
	json_t *given = NULL, *option;
	const struct field field = { "CompilerOptions", FIELD_ARRAY, &given, OPTIONAL };
	size_t i;

	if (json_pick_fields(t1->kernel, &field, 1, t1->err) < 0)
		return failure(t1->err);
	json_array_foreach(given, i, option) {
		if (!json_is_string(option))
			return fail_input(t1->err, "CompilerOptions[%zu] must be a string", i);
		split_option(t1, json_string_value(option), options);
	}
	t1_put(t1, t1->definition, "options", json_incref(options));
	t1_put(t1, t1->definition, "include_dirs", list_include_dirs(t1, options));
	return 0;
}

static int put_source(struct t1 *t1)
{
	const char *name = json_get_string(t1->kernel, "KernelFile"), *text;
	autotext source = { 0 };

	t1_put(t1, t1->definition, "source", json_string(name));
	if ((t1->path && inline_source(t1->definition, t1->path, name, t1->err) < 0) ||
	    t1_find_content(t1, "files", name, &text) < 0)
		return fail_at(t1->err, "KernelFile");
	t1_add_macros(t1, &source);
	text_add(&source, text);
	t1_put(t1, json_object_get(t1->definition, "files"), name, json_of_text(&source));
	return 0;
}

/* They stand in KernelSpecification, or beside it. */
static void put_own_fields(struct t1 *t1, const json_t *document)
{
	for (size_t i = 0; i < ARRAY_SIZE(own_fields); i++) {
		json_t *value = json_get_present(t1->kernel, own_fields[i]);

		if (value || (value = json_get_present(document, own_fields[i])))
			t1_put(t1, t1->definition, own_fields[i], json_deep_copy(value));
	}
}

static int read_other_files(struct t1 *t1)
{
	if (pkg_config_resolve(t1->definition, t1->err) == 0)
		return inline_files(t1->definition, t1->path, t1->err);
	json_object_del(t1->definition, "pkg_config");
	return fail_at(t1->err, "pkg_config");
}

static void translate_kernel(struct t1 *t1, const char *kernel_name)
{
	t1_defer(t1, put_options(t1));
	t1_defer(t1, put_source(t1));
	if (t1->path && t1->cannot_run.length == 0)
		t1_defer(t1, read_other_files(t1));
	t1_defer(t1, put_entry(t1, kernel_name));
	t1_defer(t1, t1_translate_launch(t1));
	/* It will never be launched, and this size rules out no config. */
	if (!t1->kind->is_host && !json_object_get(t1->definition, "global"))
		t1_put(t1, t1->definition, "global", json_pack("[i]", 1));
	t1_defer(t1, t1_translate_args(t1));
	if (t1->cannot_run.length > 0)
		t1_put(t1, t1->definition, "cannot_run", json_text(t1->cannot_run.data));
}

static int translate(struct t1 *t1, json_t *document)
{
	const char *language = "", *kernel_name = "";
	json_t *space = NULL, *files = NULL, *data = NULL, *budget = NULL;
	const struct field sections[] = {
		{ "ConfigurationSpace", FIELD_OBJECT, &space, REQUIRED },
		{ "KernelSpecification", FIELD_OBJECT, &t1->kernel, REQUIRED },
		{ "files", FIELD_OBJECT, &files, OPTIONAL },
		{ "data", FIELD_OBJECT, &data, OPTIONAL },
		{ "Budget", FIELD_ANY, &budget, OPTIONAL },
	};
	const struct field fields[] = {
		{ "Language", FIELD_STRING, &language, REQUIRED },
		{ "KernelName", FIELD_STRING, &kernel_name, REQUIRED },
	};

	if (json_pick_fields(document, sections, ARRAY_SIZE(sections), t1->err) < 0)
		return failure(t1->err);
	if (json_pick_fields(t1->kernel, fields, ARRAY_SIZE(fields), t1->err) < 0)
		return fail_at(t1->err, "KernelSpecification");
	if (!*kernel_name)
		return fail_input(t1->err, "KernelSpecification: \"KernelName\" is empty");
	if (choose_backend(t1, language) < 0)
		return fail_at(t1->err, "KernelSpecification");
	/* Copied, because the document must stay as it is. */
	if (files)
		t1_put(t1, t1->definition, "files", json_copy_object(files));
	if (data)
		t1_put(t1, t1->definition, "data", json_copy_object(data));
	if (budget)
		t1_put(t1, t1->definition, T1_BUDGET_FIELD,
		       json_is_array(budget) ? json_incref(budget) : json_pack("[O]", budget));
	t1_put(t1, t1->definition, "$t1", json_true());
	put_name(t1, kernel_name);
	t1_put(t1, t1->definition, "backend", json_string(t1->kind->name));
	if (t1_translate_space(t1, space) < 0)
		return fail_at(t1->err, "ConfigurationSpace");
	put_own_fields(t1, document);
	translate_kernel(t1, kernel_name);
	return 0;
}

static void t1_free(struct t1 *t1)
{
	json_decref(t1->definition);
	arena_free(&t1->arena);
	text_free(&t1->cannot_run);
}

int t1_translate(json_t *document, const char *path, json_t **out, struct error *err)
{
	CLEANUP(t1_free)
	struct t1 t1 = {
		.definition = json_object(), .path = path, .work = EXPR_MAX_WORK, .err = err
	};
	int status = translate(&t1, document);

	if (t1.out_of_memory || t1.cannot_run.failed)
		return fail_memory(err);
	if (status == 0)
		*out = STEAL(t1.definition);
	return status;
}
