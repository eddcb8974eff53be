#include "task/source/include.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "base/paths.h"
#include "task/source/directives.h"
#include "task/source/guards.h"

#define MAX_SOURCE_BYTES ((size_t)16 << 20)
#define MAX_BYTES_READ (4 * MAX_SOURCE_BYTES)
#define MAX_DEPTH 200
#define MAX_SEARCHES 50000

struct flattener {
	const struct flattening *how;
	struct text *out;
	struct guards guards;
	size_t searches, bytes_read;
	struct error *err;
};

struct open_file {
	const char *path;
	const char *name;
	struct digest content;
	bool once, has_guard;
	int open_conditions;
	unsigned depth;
	const struct open_file *includer;
};

struct header {
	char *name, *path;
	const char *closing; /* the quote or bracket after the name; NULL if a macro gives it */
};

static void header_free(struct header *header)
{
	free(header->name);
	free(header->path);
}

static int add_file(struct flattener *f, const char *path, const char *name,
		    const struct open_file *includer);

static void add_marker(struct text *out, size_t line, const char *name)
{
	text_printf(out, "#line %zu ", line);
	text_add_quoted(out, name);
	text_add(out, "\n");
}

/* Sets *@path if the header is in @dir, as seen from the file @neighbour. */
static int look_in(struct flattener *f, const char *neighbour, const char *dir, const char *name,
		   char **path)
{
	autofree char *relative = dir ? format_string("%s/%s", dir, name) : strdup(name);
	struct stat status;

	if (++f->searches > MAX_SEARCHES)
		return fail_input(f->err, "%s: over %d searches for headers", name, MAX_SEARCHES);
	*path = relative ? path_beside(neighbour, relative) : NULL;
	if (!*path)
		return fail_memory(f->err);
	if (stat(*path, &status) < 0 || S_ISDIR(status.st_mode))
		free(STEAL(*path));
	return 0;
}

/*
 * Reads the name that starts at the quote or bracket @opening. Leaves the path NULL if it is none
 * of the task's own headers.
 */
static int find_header(struct flattener *f, const char *includer, const char *opening,
		       struct header *out)
{
	bool is_quoted = *opening == '"' || *opening == '\'';
	const json_t *dirs = is_quoted ? f->how->quote_dirs : f->how->bracket_dirs;

	out->closing = is_quoted || *opening == '<'
			       ? strchr(opening + 1, is_quoted ? *opening : '>')
			       : NULL;
	if (!out->closing)
		return 0;
	out->name = strndup(opening + 1, (size_t)(out->closing - opening - 1));
	if (!out->name)
		return fail_memory(f->err);
	if (is_quoted && look_in(f, includer, NULL, out->name, &out->path) < 0)
		return failure(f->err);
	for (size_t i = 0; i < json_array_size(dirs) && !out->path; i++) {
		const char *dir = json_string_value(json_array_get(dirs, i));

		if (!dir)
			return fail_input(f->err, "include_dirs[%zu] must be a string", i);
		if (look_in(f, f->how->task_path, dir, out->name, &out->path) < 0)
			return failure(f->err);
	}
	return 0;
}

bool include_next(const char **text, struct include *out)
{
	while (**text) {
		const char *name = include_operand(*text);

		*text += strcspn(*text, "\n");
		*text += **text == '\n';
		if (!name)
			continue;
		*out = (struct include){ .is_quoted = *name == '"' };
		if (*name == '"' || *name == '<')
			snprintf(out->name, sizeof(out->name), "%.*s",
				 (int)strcspn(name + 1, "\">\n"), name + 1);
		return true;
	}
	return false;
}

/* The compiler would look for the task's own headers in vain, so those tests are answered here. */
static int add_condition(struct flattener *f, const struct open_file *file, const char *line)
{
	for (const char *test; (test = strstr(line, "__has_include"));) {
		CLEANUP(header_free) struct header header = { 0 };
		const char *rest = test + strlen("__has_include"), *end;

		if (find_header(f, file->path, rest + strspn(rest, " \t("), &header) < 0)
			return failure(f->err);
		end = header.path ? strchr(header.closing, ')') : NULL;
		text_add_bytes(f->out, line, (size_t)((end ? test : rest) - line));
		text_add(f->out, end ? "1" : "");
		line = end ? end + 1 : rest;
	}
	text_add_line(f->out, line);
	return 0;
}

static int note_line(struct flattener *f, struct open_file *file, const char *line)
{
	int nesting = directive_nesting(line);

	file->open_conditions += nesting;
	if (!f->how->skips_repeats ||
	    (file->has_guard && nesting != 0 && file->open_conditions == (nesting > 0)))
		return 0;
	return guards_note_line(&f->guards, line, f->err);
}

static int add_line(struct flattener *f, struct open_file *file, const char *line, size_t number)
{
	const char *pragma = directive_rest(line, "pragma"),
		   *operand = directive_rest(line, "include");
	CLEANUP(header_free) struct header header = { 0 };

	if (note_line(f, file, line) < 0)
		return failure(f->err);
	if (pragma && after_prefix(pragma, "once") && !file->once) {
		struct digest_hex hex = digest_hex(&file->content);

		file->once = true;
		text_printf(f->out, "#ifndef ONCE_%s\n#define ONCE_%s\n", hex.string, hex.string);
		add_marker(f->out, number + 1, file->name);
		return 0;
	}
	if (!operand && !f->how->language->has_c_tokens)
		operand = fortran_include_operand(line);
	if (!operand)
		return add_condition(f, file, line);
	if (find_header(f, file->path, operand, &header) < 0)
		return failure(f->err);
	if (!header.closing && f->how->computing_files &&
	    json_object_set_new_nocheck(f->how->computing_files, file->path, json_true()) < 0)
		return fail_memory(f->err);
	if (header.closing && header.path) {
		if (add_file(f, header.path, header.name, file) < 0)
			return failure(f->err);
		add_marker(f->out, number, file->name);
		line = header.closing + 1;
	}
	text_add_line(f->out, line);
	return 0;
}

static int read_file(struct flattener *f, struct open_file *file, struct text *text)
{
	if (file->depth > MAX_DEPTH)
		return fail_input(f->err, "%s: headers are nested over %d deep", file->name,
				  MAX_DEPTH);
	if (file_read_text(file->path, MAX_SOURCE_BYTES, text, f->err) < 0)
		return failure(f->err);
	/* A source may include the header that `get` makes for it. */
	if (!file->includer || !after_prefix(text_string(text), MADE_HEADER_START))
		overwrite_forbid(file->path);
	f->bytes_read += text->length;
	if (f->bytes_read > MAX_BYTES_READ)
		return fail_input(f->err, "%s: its includes read over %zu MiB", file->name,
				  MAX_BYTES_READ >> 20);
	file->content = digest_of(text_string(text), text->length);
	return 0;
}

static int add_lines(struct flattener *f, struct open_file *file, char *rest)
{
	bool in_comment = false;
	char *line;

	add_marker(f->out, 1, file->name);
	for (size_t number = 1; rest && *rest && (line = strsep(&rest, "\n")); number++) {
		if (in_comment)
			text_add_line(f->out, line);
		else if (add_line(f, file, line, number) < 0)
			return failure(f->err);
		in_comment =
			f->how->language->has_c_tokens && line_ends_in_comment(line, in_comment);
		if (f->out->length > MAX_SOURCE_BYTES)
			return fail_input(f->err, "%s is over %zu MiB with its headers", file->name,
					  MAX_SOURCE_BYTES >> 20);
	}
	text_add(f->out, file->once ? "#endif\n" : "");
	return text_check(f->out, f->err);
}

static int add_file(struct flattener *f, const char *path, const char *name,
		    const struct open_file *includer)
{
	struct open_file file = { .path = path,
				  .name = name,
				  .depth = includer ? includer->depth + 1 : 0,
				  .includer = includer };
	autofree char *guard = NULL;
	autotext text = { 0 };

	if (read_file(f, &file, &text) < 0)
		return failure(f->err);
	/* Headers that include each other do so under guards, which would skip this one. */
	for (; includer; includer = includer->includer)
		if (digest_equal(&includer->content, &file.content))
			return 0;
	if (guards_have_included(&f->guards, &file.content))
		return 0;
	guard = f->how->skips_repeats ? guard_of(text_string(&text)) : NULL;
	file.has_guard = guard && *guard;
	if (guard && guards_note_header(&f->guards, &file.content, guard, f->err) < 0)
		return failure(f->err);
	return add_lines(f, &file, text.data);
}

int include_flatten_file(const struct flattening *how, const char *path, const char *name,
			 struct text *out, struct error *err)
{
	struct flattener flattener = { how, out, .err = err };
	int status = add_file(&flattener, path, name, NULL);

	guards_free(&flattener.guards);
	return status;
}

int include_flatten(const char *task_path, const char *name, json_t *include_dirs, struct text *out,
		    struct error *err)
{
	const struct flattening how = { task_path, C_LANGUAGE, .quote_dirs = include_dirs };
	autofree char *path = path_beside(task_path, name);

	return path ? include_flatten_file(&how, path, name, out, err) : fail_memory(err);
}

void source_add_unmarked(struct text *text, const char *code)
{
	while (code && *code) {
		size_t length = strcspn(code, "\n");

		length += code[length] == '\n';
		if (!after_prefix(code, "#line "))
			text_add_bytes(text, code, length);
		code += length;
	}
}
