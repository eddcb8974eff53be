#include "task/source/read.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/paths.h"
#include "task/source/computed_includes.h"
#include "task/source/escape.h"
#include "task/source/include.h"
#include "task/source/templates.h"
#include "task/task.h"

#define MAX_HEADER_BYTES ((size_t)16 << 20)

struct reader {
	json_t *definition;
	json_t *quote_dirs, *bracket_dirs;
	json_t *outside_dirs;  /* that the compiler searches where they are */
	json_t *early_headers; /* the names after -include */
	struct flattening how;
	struct computed_includes computed;
	json_t *headers;
	struct error *err;
};

static void reader_free(struct reader *reader)
{
	json_decref(reader->quote_dirs);
	json_decref(reader->bracket_dirs);
	json_decref(reader->outside_dirs);
	json_decref(reader->early_headers);
	json_decref(reader->how.computing_files);
	computed_includes_free(&reader->computed);
}

/* What follows @flag in an option, or in the next one; NULL for another option. */
static const char *value_of_flag(const json_t *options, size_t index, const char *flag)
{
	const char *option = json_string_value(json_array_get(options, index));
	const char *value = option ? after_prefix(option, flag) : NULL;

	return value && !*value ? json_string_value(json_array_get(options, index + 1)) : value;
}

static int read_options(struct reader *reader)
{
	static const char *const flags[] = { "-I", "-iquote", "-isystem", "-idirafter" };
	const json_t *options = json_object_get(reader->definition, "options");

	for (size_t i = 0; i < json_array_size(options); i++) {
		const char *header = value_of_flag(options, i, "-include");

		if (header && *header != '/' &&
		    json_push(reader->early_headers, json_string(header), reader->err) < 0)
			return failure(reader->err);
		for (size_t j = 0; j < ARRAY_SIZE(flags); j++) {
			const char *dir = value_of_flag(options, i, flags[j]);

			if (dir &&
			    json_push(*dir == '/' ? reader->outside_dirs : reader->quote_dirs,
				      json_string(dir), reader->err) < 0)
				return failure(reader->err);
		}
	}
	return 0;
}

static bool is_outside(const struct reader *reader, const char *dir)
{
	struct stat own, outside;

	for (size_t i = 0; i < json_array_size(reader->outside_dirs) && stat(dir, &own) == 0; i++)
		if (stat(json_string_value(json_array_get(reader->outside_dirs, i)), &outside) ==
			    0 &&
		    own.st_dev == outside.st_dev && own.st_ino == outside.st_ino)
			return true;
	return false;
}

static int list_dirs(struct reader *reader)
{
	json_t *dir;
	size_t i;

	json_array_extend(reader->quote_dirs, json_object_get(reader->definition, "include_dirs"));
	if (read_options(reader) < 0)
		return failure(reader->err);
	json_array_foreach(reader->quote_dirs, i, dir) {
		autofree char *path = NULL;

		if (!json_is_string(dir))
			return fail_input(reader->err, "include_dirs[%zu] must be a string", i);
		path = path_beside(reader->how.task_path, json_string_value(dir));
		if (!path ||
		    (!is_outside(reader, path) && json_array_append(reader->bracket_dirs, dir) < 0))
			return fail_memory(reader->err);
	}
	return 0;
}

static int flatten(struct reader *reader, const char *path, const char *name, json_t **out)
{
	autotext escaped = { 0 };
	autotext shielded = { 0 };
	autotext bytes = { 0 };

	if (include_flatten_file(&reader->how, path, name, &bytes, reader->err) < 0)
		return failure(reader->err);
	if (json_object_size(reader->how.computing_files) + json_array_size(reader->early_headers) >
		    0 &&
	    computed_includes_read(&reader->computed, text_string(&bytes), reader->err) < 0)
		return failure(reader->err);
	text_add_with_templates_shielded(&shielded, text_string(&bytes),
					 reader->how.language->has_cxx_names
						 ? json_object_get(reader->definition, "params")
						 : NULL);
	if (text_check(&shielded, reader->err) < 0)
		return failure(reader->err);
	text_add_escaped(&escaped, text_string(&shielded));
	return json_give(out, json_of_text(&escaped), reader->err);
}

/* Not a program or a picture that happens to have such a name, nor what `get` has made. */
static bool may_be_header(const char *path)
{
	autotext text = { 0 };
	struct error ignored;

	return file_read_text(path, MAX_HEADER_BYTES, &text, &ignored) == 0 &&
	       !after_prefix(text_string(&text), MADE_HEADER_START);
}

static int carry(struct reader *reader, const char *name, const char *path)
{
	json_t *text = NULL;

	if (json_object_get(reader->headers, name) || !is_carried_header_name(name) ||
	    !may_be_header(path))
		return 0;
	return flatten(reader, path, name, &text) < 0
		       ? failure(reader->err)
		       : json_put(reader->headers, name, text, reader->err);
}

static int carry_from(struct reader *reader, const char *neighbour, const char *relative_dir,
		      bool is_searched_for_all)
{
	autofree char *dir = path_beside(neighbour, relative_dir);
	autojson *found = json_object();
	const char *name;
	json_t *json;
	size_t i;

	if (!dir || !found)
		return fail_memory(reader->err);
	if (is_outside(reader, dir))
		return 0;
	if (json_object_size(reader->how.computing_files) > 0 &&
	    computed_includes_find(&reader->computed, dir, found, reader->err) < 0)
		return failure(reader->err);
	json_object_foreach(found, name, json)
		if (carry(reader, name, json_string_value(json)) < 0)
			return failure(reader->err);
	json_array_foreach(is_searched_for_all ? reader->early_headers : NULL, i, json) {
		autofree char *path = format_string("%s/%s", dir, json_string_value(json));

		if (!path || carry(reader, json_string_value(json), path) < 0)
			return path ? failure(reader->err) : fail_memory(reader->err);
	}
	return 0;
}

/* Each header that is found may define more macros, and so lead to more headers. */
static int carry_headers(struct reader *reader)
{
	for (size_t count = SIZE_MAX; count != json_object_size(reader->headers);) {
		autojson *includers = json_copy_object(reader->how.computing_files);
		const char *path;
		json_t *json;
		size_t i;

		count = json_object_size(reader->headers);
		json_object_foreach(includers, path, json)
			if (carry_from(reader, path, ".", false) < 0)
				return failure(reader->err);
		json_array_foreach(reader->bracket_dirs, i, json)
			if (carry_from(reader, reader->how.task_path, json_string_value(json),
				       true) < 0)
				return failure(reader->err);
		if (json_array_size(reader->early_headers) > 0 &&
		    carry_from(reader, reader->how.task_path, ".", true) < 0)
			return failure(reader->err);
	}
	return 0;
}

int source_read(json_t *definition, const char *task_path, const char *name, json_t **text,
		json_t *headers, struct error *err)
{
	autofree char *path = path_beside(task_path, name);
	CLEANUP(reader_free)
	struct reader reader = {
		definition,   json_array(),	  json_array(), json_array(),
		json_array(), .headers = headers, .err = err,
	};
	struct flattening *how = &reader.how;

	*how = (struct flattening){ task_path, language_of_file(name), reader.quote_dirs,
				    reader.bracket_dirs, .computing_files = json_object() };
	/* A lone C file's hash counts each repeat of a header, so it keeps them while they fit. */
	how->skips_repeats = how->language != C_LANGUAGE || json_object_get(definition, "sources");
	if (!path || !how->computing_files)
		return fail_memory(err);
	if (list_dirs(&reader) < 0 || computed_includes_init(&reader.computed, definition, err) < 0)
		return failure(err);
	if (flatten(&reader, path, name, text) < 0) {
		if (how->skips_repeats || err->kind != ERR_INPUT)
			return failure(err);
		how->skips_repeats = true;
		if (flatten(&reader, path, name, text) < 0)
			return failure(err);
	}
	how->skips_repeats = true;
	return carry_headers(&reader);
}
