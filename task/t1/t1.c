#include "task/t1/t1.h"

#include <ctype.h>
#include <strings.h>

#include "task/builtin_path.h"
#include "task/source/files.h"
#include "task/t1/args.h"
#include "task/t1/budget.h"
#include "task/t1/launch.h"
#include "task/t1/space.h"

#define RESERVED_NAME_SUFFIX "-t1"
#define BLANKS " \t\r\n"

bool t1_recognise(const json_t *document)
{
	return json_object_get(document, "ConfigurationSpace") ||
	       json_object_get(document, "KernelSpecification");
}

static int choose_backend(struct t1 *t1, const char *language)
{
	autotext known = { 0 };

	for (size_t i = 0; i < BACKEND_COUNT; i++) {
		t1->kind = &backend_kinds[i];
		if (strcasecmp(language, t1->kind->language) == 0)
			return t1_put_string(t1, t1->bundle, "backend", t1->kind->name);
		text_printf(&known, "%s%s",
			    i == 0		    ? ""
			    : i + 1 < BACKEND_COUNT ? ", "
						    : " and ",
			    t1->kind->language);
	}
	return fail_input(t1->err, "Language: '%s' is none of %s", language, text_string(&known));
}

/* A kernel's name may be C++'s, such as add<float>, or one that a built-in task has taken. */
static int put_name(struct t1 *t1, const char *kernel_name)
{
	size_t length = MIN(strlen(kernel_name), TASK_MAX_NAME - strlen(RESERVED_NAME_SUFFIX));
	autotext name = { 0 };

	if (length == 0)
		return fail_input(t1->err, "\"KernelName\" is empty");
	for (size_t i = 0; i < length; i++) {
		unsigned char c = (unsigned char)kernel_name[i];

		text_printf(&name, "%c", c < 0x80 && isalnum(c) ? c : '_');
	}
	if (is_built_in_name(text_string(&name)))
		text_add(&name, RESERVED_NAME_SUFFIX);
	if (text_check(&name, t1->err) < 0)
		return failure(t1->err);
	return json_put(t1->bundle, "name", json_string(name.data), t1->err);
}

static int put_entry(struct t1 *t1, const char *kernel_name)
{
	bool is_valid = backend_takes_name(t1->kind, kernel_name);

	if (json_put(t1->bundle, "entry", json_string(is_valid ? kernel_name : "unknown"),
		     t1->err) < 0)
		return failure(t1->err);
	return is_valid ? 0
			: fail_input(t1->err, "KernelName: '%s' is not a plain function's name",
				     kernel_name);
}

/* Both tuners join their options with spaces, so one string may hold several, or none. */
static int split_option(const char *at, json_t *words, struct error *err)
{
	const char *separators = strpbrk(at, "\"'") ? "" : BLANKS;

	for (at += strspn(at, BLANKS); *at; at += strspn(at, BLANKS)) {
		size_t length = strcspn(at, separators);

		if (json_push(words, json_stringn(at, length), err) < 0)
			return failure(err);
		at += length;
	}
	return 0;
}

/* The compiler runs elsewhere, so the headers that -I leads to must travel with the source. */
static int list_include_dirs(json_t *options, json_t *dirs, struct error *err)
{
	json_t *option;
	size_t i;

	json_array_foreach(options, i, option) {
		const char *dir = after_prefix(json_string_value(option), "-I");

		if (dir && !*dir)
			dir = json_string_value(json_array_get(options, i + 1));
		if (dir && json_push(dirs, json_string(dir), err) < 0)
			return failure(err);
	}
	return 0;
}

static int put_options(struct t1 *t1)
{
	autojson *options = json_array();
	autojson *dirs = json_array();
	json_t *given = NULL, *option;
	const struct field field = { "CompilerOptions", FIELD_ARRAY, &given, OPTIONAL };
	size_t i;

	if (t1_read_fields(t1->kernel, &field, 1, t1->err) < 0)
		return failure(t1->err);
	json_array_foreach(given, i, option) {
		if (!json_is_string(option))
			return fail_input(t1->err, "CompilerOptions[%zu] must be a string", i);
		if (split_option(json_string_value(option), options, t1->err) < 0)
			return failure(t1->err);
	}
	if (list_include_dirs(options, dirs, t1->err) < 0 ||
	    json_put(t1->bundle, "options", STEAL(options), t1->err) < 0)
		return failure(t1->err);
	return json_put(t1->bundle, "include_dirs", STEAL(dirs), t1->err);
}

static int put_source(struct t1 *t1, const struct text *macros)
{
	const char *name = json_get_string(t1->kernel, "KernelFile"), *text;

	if (json_put(t1->bundle, "source", json_string(name), t1->err) < 0 ||
	    (t1->path && bundle_source(t1->bundle, t1->path, name, t1->err) < 0) ||
	    t1_find_content(t1, "files", name, &text) < 0)
		return fail_at(t1->err, "KernelFile");
	return json_put(json_object_get(t1->bundle, "files"), name,
			json_sprintf("%s%s", text_string(macros), text), t1->err);
}

/* Copied, because the document must stay as it is. */
static int put_carried_files(struct t1 *t1, json_t *document, const char *name)
{
	json_t *contents = NULL;
	const struct field field = { name, FIELD_OBJECT, &contents, OPTIONAL };

	if (t1_read_fields(document, &field, 1, t1->err) < 0)
		return failure(t1->err);
	return contents ? json_put(t1->bundle, name, json_copy(contents), t1->err) : 0;
}

static int translate_kernel(struct t1 *t1, const char *kernel_name)
{
	autotext macros = { 0 };

	t1_add_macros(t1, &macros);
	if (text_check(&macros, t1->err) < 0 || t1_defer(t1, put_options(t1)) < 0 ||
	    t1_defer(t1, put_source(t1, &macros)) < 0 ||
	    t1_defer(t1, put_entry(t1, kernel_name)) < 0 || t1_translate_launch(t1) < 0 ||
	    t1_translate_args(t1) < 0 || text_check(&t1->cannot_run, t1->err) < 0)
		return failure(t1->err);
	if (t1->cannot_run.length == 0)
		return 0;
	return json_put(t1->bundle, "cannot_run", json_text(t1->cannot_run.data), t1->err);
}

static int translate(struct t1 *t1, json_t *document)
{
	const char *language = "", *kernel_name = "";
	json_t *space = NULL;
	const struct field sections[] = {
		{ "ConfigurationSpace", FIELD_OBJECT, &space, REQUIRED },
		{ "KernelSpecification", FIELD_OBJECT, &t1->kernel, REQUIRED },
	};
	const struct field fields[] = {
		{ "Language", FIELD_STRING, &language, REQUIRED },
		{ "KernelName", FIELD_STRING, &kernel_name, REQUIRED },
	};

	if (t1_read_fields(document, sections, ARRAY_SIZE(sections), t1->err) < 0 ||
	    put_carried_files(t1, document, "files") < 0 ||
	    put_carried_files(t1, document, "data") < 0 ||
	    t1_keep_budget(document, t1->bundle, t1->err) < 0 ||
	    json_put(t1->bundle, "$t1", json_true(), t1->err) < 0)
		return failure(t1->err);
	if (t1_read_fields(t1->kernel, fields, ARRAY_SIZE(fields), t1->err) < 0 ||
	    put_name(t1, kernel_name) < 0 || choose_backend(t1, language) < 0)
		return fail_at(t1->err, "KernelSpecification");
	if (t1_translate_space(t1, space) < 0)
		return fail_at(t1->err, "ConfigurationSpace");
	return translate_kernel(t1, kernel_name);
}

static void t1_free(struct t1 *t1)
{
	json_decref(t1->bundle);
	arena_free(&t1->arena);
	text_free(&t1->cannot_run);
}

int t1_translate(json_t *document, const char *path, json_t **out, struct error *err)
{
	CLEANUP(t1_free)
	struct t1 t1 = { .bundle = json_object(), .path = path, .work = EXPR_MAX_WORK, .err = err };

	if (!t1.bundle)
		return fail_memory(err);
	if (translate(&t1, document) < 0)
		return failure(err);
	*out = STEAL(t1.bundle);
	return 0;
}
