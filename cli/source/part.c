#include "cli/source/part.h"

#include "base/memory.h"
#include "cli/source/calls.h"
#include "cli/source/fixed_form.h"
#include "cli/source/options.h"
#include "cli/source/preprocess.h"
#include "task/source/escape.h"
#include "task/source/include.h"
#include "task/source/modules.h"
#include "task/source/words.h"
#include "task/toolchain/options.h"

#define FORTRAN_EXTENSION ".f90"

/* A shell reads '' as nothing, and here it keeps an option from ending the comment. */
static void add_c_comment(struct text *text, const char *line, size_t length)
{
	text_add(text, "/* ");
	for (const char *at = line; at < line + length; at++)
		text_printf(text, after_prefix(at, "*/") || after_prefix(at, "/*") ? "%c''" : "%c",
			    *at);
	text_add(text, " */\n");
}

static void add_comments(struct text *text, const struct language *language, const char *lines)
{
	for (size_t length; *lines; lines += length + (lines[length] == '\n')) {
		length = strcspn(lines, "\n");
		if (language->has_c_tokens)
			add_c_comment(text, lines, length);
		else
			text_printf(text, "! %.*s\n", (int)length, lines);
	}
}

static void add_options_line(struct text *text, const json_t *options)
{
	autotext words = { 0 };

	text_add_option_words(&words, options);
	make_one_line(words.data);
	if (words.length > 0)
		text_printf(text, "It was timed with the options %s\n", words.data);
}

void text_add_title(struct text *text, const char *task_name, const json_t *options)
{
	autotext line = { 0 };

	text_printf(text, MADE_HEADER_START "%s, from autotune. */\n", task_name);
	add_options_line(&line, options);
	add_comments(text, C_LANGUAGE, text_string(&line));
}

static void add_macros(struct text *text, const struct variant *variant, const json_t *options)
{
	const struct task *task = variant->shape->task;

	text_add_option_directives(text, options);
	if (task_may_use_shape_macros(task))
		macros_of_shape(text, variant->shape, write_define);
	macros_of_params(text, task, variant->config, write_define);
}

static void make_head(const struct variant *variant, const struct calls *calls,
		      const json_t *options, const char *macros, struct part *part)
{
	const struct task *task = variant->shape->task;
	autojson *all = task->kind->is_host ? standard_options_list() : json_array();
	autotext lines = { 0 };

	json_array_extend(all, (json_t *)options);
	text_printf(&lines, "%s%s, from autotune.\n", &MADE_HEADER_START[strlen("/* ")],
		    task->name);
	add_options_line(&lines, all);
	if (part->source == &task->source && !variant->is_dispatched)
		text_add_calls_described(&lines, calls, variant->prefix ? variant->prefix : "");
	text_add(&lines, part->language->has_c_tokens ? "" : macros);
	add_comments(&part->head, part->language, lines.data);
	if (!part->language->has_c_tokens)
		return;
	if (task->kind->is_host)
		text_add_option_pragmas(&part->head, options);
	text_add(&part->head, macros);
}

static bool uses_preprocessor(const struct task_source *source, const char *macros)
{
	struct word_scanner scanner = { .at = source->text, .language = source->language };

	while (word_next(&scanner)) {
		autofree char *definition =
			format_string("#define %.*s", (int)scanner.length, scanner.word);

		for (const char *at = macros; (at = strstr(at, definition)); at++)
			if (strchr(" (", at[strlen(definition)]))
				return true;
	}
	for (const char *at = source->text; (at = strstr(at, "\n#")); at++)
		if (!after_prefix(at, "\n#line "))
			return true;
	return pattern_matches("*.F*([!./])", source->name);
}

/* Whether a compiler preprocesses Fortran depends on the file's name, so none is left to do. */
static int make_fortran_code(const struct variant *variant, const json_t *options,
			     const char *macros, struct part *part, struct error *err)
{
	autotext code = { 0 };

	if (uses_preprocessor(part->source, macros)) {
		autotext unmarked = { 0 };

		text_add(&unmarked, macros);
		source_add_unmarked(&unmarked, part->source->text);
		if (preprocess(variant, part->language, text_string(&unmarked), &code, err) < 0)
			return failure(err);
	} else {
		source_add_unmarked(&code, part->source->text);
	}
	if (is_fixed_form(part->source->name, options))
		text_add_free_form(&part->code, text_string(&code), options);
	else
		text_add(&part->code, text_string(&code) + strspn(text_string(&code), "\n"));
	return 0;
}

/* A header of the task's own that -include names is pasted in, and its option goes. */
static void take_carried_includes(const struct task_source *source, json_t *options,
				  struct text *code)
{
	for (size_t i = 0; source->language->has_c_tokens && i < json_array_size(options);) {
		const char *name =
			after_prefix(json_string_value(json_array_get(options, i)), "-include");
		const json_t *header = name ? json_object_get(source->headers, name) : NULL;

		if (!header) {
			i++;
			continue;
		}
		text_add_unescaped(code, json_string_value(header));
		json_array_remove(options, i);
	}
}

static int make_part(const struct variant *variant, const struct calls *calls, struct part *part,
		     struct error *err)
{
	const struct task *task = variant->shape->task;
	autojson *options = options_of_language(task, variant->options, part->source->language);
	autotext macros = { 0 };

	part->language = task->kind->is_host	     ? part->source->language
			 : task->kind->has_cxx_names ? &languages[LANGUAGE_CXX]
						     : C_LANGUAGE;
	take_carried_includes(part->source, options, &part->code);
	add_macros(&macros, variant, options);
	make_head(variant, calls, options, text_string(&macros), part);
	if (!part->language->has_c_tokens)
		return make_fortran_code(variant, options, text_string(&macros), part, err);
	text_add(&part->code, part->source->text);
	return paste_carried_headers(variant, part->source, text_string(&macros), &part->code, err);
}

/* The kernel's own source is the first to be looked in, as another may have a static namesake. */
static int add_calls(const struct calls *calls, const struct parts *parts, struct error *err)
{
	bool is_done[TASK_MAX_LAUNCHES] = { false };

	for (int is_kernels = 1; is_kernels >= 0; is_kernels--)
		for (struct part *part = parts->items; part < parts->items + parts->count; part++) {
			if (is_kernels != (part->source == &calls->task->source))
				continue;
			calls_set_threads(calls, part->language, &part->code, is_done);
			if (is_kernels)
				text_add_wrappers(&part->code, calls);
		}
	for (size_t i = 0; calls->threads > 0 && i < calls->launch_count; i++)
		if (!is_done[i])
			return fail_input(err,
					  "cannot find the body of %s, where its thread count must "
					  "be set; define it without a macro",
					  calls->launches[i]->entry);
	return 0;
}

/* A new list, with each module before its users. */
static const struct task_source **compile_order(const struct task *task)
{
	const struct task_source **order = xcalloc(task->source_count + 1, sizeof(void *));

	for (size_t i = 0; i <= task->source_count; i++)
		order[i] = task_source_at(task, i);
	sources_sort_by_modules(order, task->source_count + 1);
	return order;
}

int parts_make(const struct variant *variant, struct parts *out, struct error *err)
{
	const struct task *task = variant->shape->task;
	autofree const struct task_source **order = compile_order(task);
	struct calls calls;

	if (task_check_source(task, err) < 0 || calls_evaluate(variant, &calls, err) < 0)
		return failure(err);
	out->count = task->source_count + 1;
	out->items = xcalloc(out->count, sizeof(*out->items));
	for (size_t i = 0; i < out->count; i++) {
		out->items[i].source = order[i];
		if (make_part(variant, &calls, &out->items[i], err) < 0)
			return fail_at(err, "%s", out->items[i].source->name);
	}
	return add_calls(&calls, out, err);
}

void parts_free(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++) {
		text_free(&parts->items[i].head);
		text_free(&parts->items[i].code);
	}
	free(parts->items);
}

/* Files of one stem would make objects of one name, so later ones get a number. */
static json_t *new_file_name(const struct task *task, const struct task_source *source,
			     const char *prefix, json_t *stems)
{
	const char *name = basename(source->name), *extension = strrchr(name, '.');
	autotext stem = { 0 };

	for (const char *at = name; *at && at != extension; at++)
		text_printf(&stem, "%c", strchr(IDENTIFIER_CHARACTERS "-", *at) ? *at : '_');
	while (json_object_get(stems, text_string(&stem)))
		text_printf(&stem, "_%zu", json_object_size(stems));
	json_object_set_new(stems, text_string(&stem), json_true());
	if (task->kind->is_host && !pattern_matches(source->language->files, name))
		extension = source->language->extension;
	if (!source->language->has_c_tokens)
		extension = FORTRAN_EXTENSION;
	return json_sprintf("%s%s%s", prefix ? prefix : "", text_string(&stem),
			    extension ? extension : "");
}

json_t *part_file_names(const struct task *task, const char *prefix)
{
	autofree const struct task_source **order = compile_order(task);
	autojson *stems = json_object();
	json_t *names = json_object();

	for (size_t i = 0; i <= task->source_count; i++) {
		const struct task_source *source = order[i];

		json_object_set_new(names, source->name,
				    new_file_name(task, source, prefix, stems));
	}
	return names;
}
