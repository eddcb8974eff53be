#include "cli/source/source_file.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cli/source/c_names.h"
#include "cli/source/fortran.h"
#include "cli/source/options.h"
#include "cli/source/part.h"
#include "cli/source/preprocess.h"
#include "cli/source/shared_headers.h"

/* These choose what the C library's headers declare, and count only before the first of them. */
#define FEATURE_MACROS "@(_*_SOURCE|_FILE_OFFSET_BITS|_TIME_BITS|__STDC_WANT_*)"
#define FOR_GCC(pragma) \
	"#if defined(__GNUC__) && !defined(__clang__)\n#pragma GCC " pragma "\n#endif\n"

/* A variant's parts with their new names. The unit of a Fortran part stays empty. */
struct renamed {
	struct parts parts;
	struct c_naming naming;
};

static void renamed_free(struct renamed *renamed)
{
	for (size_t i = 0; i < renamed->naming.count; i++)
		c_unit_free(&renamed->naming.units[i]);
	free(renamed->naming.units);
	json_decref(renamed->naming.exports);
	parts_free(&renamed->parts);
}

static int read_outline(const struct variant *variant, const struct language *language,
			const char *name, const char *code, struct outline *outline,
			struct error *err)
{
	if (preprocess(variant, language, code, &outline->text, err) < 0)
		return fail_at(err, "%s", name);
	outline_read(outline, name, language->has_cxx_names);
	return 0;
}

static int read_part(const struct variant *variant, const struct part *part, struct c_unit *unit,
		     json_t *exports, struct error *err)
{
	const char *code = text_string(&part->code);
	autofree char *whole = NULL;

	if (!part->language->has_c_tokens) {
		if (variant->prefix)
			fortran_add_exports(code, variant->prefix, exports);
		return 0;
	}
	whole = format_string("%s%s", part->head.data, code);
	unit->is_cxx = part->language->has_cxx_names;
	return read_outline(variant, part->language, part->source->name, whole, &unit->outline,
			    err);
}

static int rename_parts(struct source_file *file, const struct variant *variant, bool share_file,
			struct renamed *renamed, struct error *err)
{
	struct c_naming *naming = &renamed->naming;

	if (!file->taken)
		file->taken = json_object();
	*naming = (struct c_naming){
		.units = xcalloc(renamed->parts.count, sizeof(*naming->units)),
		.count = renamed->parts.count,
		.prefix = variant->prefix,
		.links_libraries = options_link_libraries(variant->options),
		.exports = json_object(),
		.taken = file->taken,
	};
	/* Nothing needs a new name then, and so no compiler is needed either. */
	if (!variant->prefix && !share_file)
		return 0;
	for (size_t i = 0; i < naming->count; i++) {
		naming->units[i].number = ++file->unit_count;
		if (read_part(variant, &renamed->parts.items[i], &naming->units[i], naming->exports,
			      err) < 0)
			return failure(err);
	}
	if (variant->prefix)
		c_naming_add_exports(naming);
	if (share_file)
		find_repeated_headers(naming->units, naming->count);
	return c_naming_rename(naming, share_file, err);
}

static json_t *hash_key(uint64_t hash)
{
	return json_sprintf("%" PRIx64, hash);
}

static void expect_unit(struct source_file *file, const struct c_unit *unit,
			const char *source_name)
{
	const struct declarations *declarations = &unit->outline.declarations;
	const char *name;
	json_t *value;

	if (!file->expected) {
		file->originals = json_object();
		file->expected = json_object();
	}
	json_object_foreach(unit->renames, name, value)
		json_object_set_new_nocheck(file->originals, json_string_value(value),
					    json_string_nocheck(name));
	for (size_t i = 0; i < declarations->count; i++) {
		autojson *key = NULL;

		if (declarations->items[i].name.length > 0)
			continue;
		key = hash_key(statement_hash(&unit->outline, &declarations->items[i], NULL));
		json_object_set_new(file->expected, json_string_value(key),
				    json_string(source_name));
	}
}

static void add_part(struct source_file *file, const struct renamed *renamed, size_t index)
{
	const struct part *part = &renamed->parts.items[index];
	const struct c_unit *unit = &renamed->naming.units[index];
	autotext code = { 0 };

	file->language = part->language;
	text_printf(&file->text, "%s\n", part->head.data);
	if (!part->language->has_c_tokens) {
		text_add_fortran(&file->text, text_string(&part->code), renamed->naming.exports);
		return;
	}
	text_add_unrepeated(&code, unit, part->code.data);
	text_add_renamed(&file->text, unit, text_string(&code));
	expect_unit(file, unit, part->source->name);
}

static void add_feature_macros(struct text *text, const struct c_naming *naming)
{
	for (const struct c_unit *unit = naming->units; unit < naming->units + naming->count;
	     unit++)
		for (size_t i = 0; i < unit->outline.macro_count; i++) {
			const struct macro *macro = &unit->outline.macros[i];
			autofree char *name = xstrndup(macro->name.start, macro->name.length);

			if (pattern_matches(FEATURE_MACROS, name))
				text_printf(text, "#ifndef %s\n%.*s\n#endif\n", name,
					    (int)macro->line.length, macro->line.start);
		}
}

static int check_one_language(const struct task *task, struct error *err)
{
	for (size_t i = 0; i < task->source_count; i++)
		if (task->sources[i].language != task->source.language)
			return fail_input(err,
					  "%s is %s and %s is %s, so they cannot be one file; use "
					  "-o DIR/ for a file each",
					  task->source.name, task->source.language->name,
					  task->sources[i].name, task->sources[i].language->name);
	return 0;
}

int source_file_add(struct source_file *file, const struct variant *variant, struct error *err)
{
	const struct task *task = variant->shape->task;
	bool share_file = file->has_several || task->source_count > 0;
	bool has_macros = share_file && task->source.language->has_c_tokens;
	CLEANUP(renamed_free) struct renamed renamed = { 0 };

	if (check_one_language(task, err) < 0 || parts_make(variant, &renamed.parts, err) < 0 ||
	    rename_parts(file, variant, share_file, &renamed, err) < 0)
		return failure(err);
	if (has_macros)
		add_feature_macros(&file->text, &renamed.naming);
	for (size_t i = 0; i < renamed.parts.count; i++) {
		bool is_last = i + 1 == renamed.parts.count;

		text_add(&file->text, has_macros ? FOR_GCC("push_options") : "");
		add_part(file, &renamed, i);
		text_add(&file->text, has_macros ? "\n" FOR_GCC("pop_options") : "");
		/* Whoever includes the file may want the macros, as "sort<BLOCK>" does. */
		if (has_macros && (!is_last || file->has_several))
			text_add_unit_end(&file->text, &renamed.naming.units[i], false);
		text_add(&file->text, is_last ? "" : "\n");
	}
	for (size_t i = 0; has_macros && file->has_several && i < renamed.parts.count; i++)
		if (renamed.naming.units[i].is_cxx)
			text_add_unit_end(&file->text, &renamed.naming.units[i], true);
	return 0;
}

int source_file_check(const struct source_file *file, const struct variant *variant,
		      struct error *err)
{
	autojson *missing = json_copy(file->expected);
	CLEANUP(outline_free) struct outline outline = { 0 };
	const char *hash;
	json_t *name;

	if (json_object_size(missing) == 0)
		return 0;
	if (read_outline(variant, file->language, "the printed file", file->text.data, &outline,
			 err) < 0)
		return failure(err);
	for (size_t i = 0; i < outline.declarations.count; i++) {
		autojson *key = hash_key(
			statement_hash(&outline, &outline.declarations.items[i], file->originals));

		json_object_del(missing, json_string_value(key));
	}
	json_object_foreach(missing, hash, name)
		return fail_input(err, "the macros of %s would make other code than was timed %s",
				  json_string_value(name),
				  file->unit_count > 1 ? "in a file that it shares; use -o DIR/"
						       : "once its names have a prefix");
	return 0;
}

void source_file_free(struct source_file *file)
{
	text_free(&file->text);
	json_decref(file->taken);
	json_decref(file->originals);
	json_decref(file->expected);
}

int variant_to_files(const struct variant *variant, json_t **out, struct error *err)
{
	autojson *names = part_file_names(variant->shape->task, variant->prefix);
	CLEANUP(renamed_free) struct renamed renamed = { 0 };
	autosourcefile all = { 0 };
	autojson *files = json_object();

	if (parts_make(variant, &renamed.parts, err) < 0 ||
	    rename_parts(&all, variant, false, &renamed, err) < 0)
		return failure(err);
	for (size_t i = 0; i < renamed.parts.count; i++) {
		const struct part *part = &renamed.parts.items[i];
		autosourcefile file = { 0 };

		add_part(&file, &renamed, i);
		if (source_file_check(&file, variant, err) < 0)
			return failure(err);
		json_object_set_new(files, json_get_string(names, part->source->name),
				    json_string_nocheck(file.text.data));
	}
	*out = STEAL(files);
	return 0;
}
