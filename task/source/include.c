#include "task/source/include.h"

#include <stdio.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/overwrite.h"
#include "base/paths.h"

#define MAX_SOURCE_BYTES ((size_t)16 << 20)
#define MAX_BYTES_READ (4 * MAX_SOURCE_BYTES)
#define MAX_DEPTH 200
#define MAX_SEARCHES 50000

struct flattener {
	const char *task_path;
	json_t *include_dirs;
	struct text *out;
	size_t searches, bytes_read;
	struct error *err;
};

struct open_file {
	const char *path;
	const char *name;
	struct digest content;
	bool once;
	unsigned depth;
	const struct open_file *includer;
};

static int add_file(struct flattener *f, const char *path, const char *name,
		    const struct open_file *includer);

/* What follows "# @word" at the start of @line, or NULL. */
static const char *directive(const char *line, const char *word)
{
	line += strspn(line, " \t");
	if (*line++ != '#')
		return NULL;
	line = after_prefix(line + strspn(line, " \t"), word);
	return line ? line + strspn(line, " \t") : NULL;
}

static bool ends_in_comment(const char *line, bool inside)
{
	char quote = '\0';

	for (; *(line += strcspn(line, "/*\\\"'")); line++) {
		if (!quote && after_prefix(line, inside ? "*/" : "/*")) {
			inside = !inside;
			line++;
		} else if (inside) {
			continue;
		} else if (quote && *line == '\\' && line[1]) {
			line++;
		} else if (quote ? *line == quote : *line == '"' || *line == '\'') {
			quote = (char)(quote ? '\0' : *line);
		} else if (!quote && after_prefix(line, "//")) {
			break;
		}
	}
	return inside;
}

static void add_marker(struct text *out, size_t line, const char *name)
{
	text_printf(out, "#line %zu ", line);
	text_add_quoted(out, name);
	text_add(out, "\n");
}

/* Sets *@path to the header's path, or to NULL if it is none of the task's own. */
static int find_header(struct flattener *f, const char *includer, const char *name, char **path)
{
	for (size_t i = 0; i <= json_array_size(f->include_dirs); i++) {
		const char *dir =
			i > 0 ? json_string_value(json_array_get(f->include_dirs, i - 1)) : ".";
		autofree char *relative = NULL;

		if (!dir)
			return fail_input(f->err, "include_dirs[%zu] must be a string", i - 1);
		if (++f->searches > MAX_SEARCHES)
			return fail_input(f->err, "%s: over %d searches for headers", includer,
					  MAX_SEARCHES);
		relative = i > 0 ? format_string("%s/%s", dir, name) : strdup(name);
		*path = relative ? path_beside(i > 0 ? f->task_path : includer, relative) : NULL;
		if (!*path)
			return fail_memory(f->err);
		if (access(*path, F_OK) == 0)
			return 0;
		free(STEAL(*path));
	}
	return 0;
}

bool include_next(const char **text, struct include *out)
{
	while (**text) {
		const char *line = *text, *name = directive(line, "include");

		*text += strcspn(line, "\n");
		*text += **text == '\n';
		if (name && after_prefix(name, "_next"))
			name = directive(line, "include_next");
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

static int add_line(struct flattener *f, struct open_file *file, const char *line, size_t number)
{
	const char *pragma = directive(line, "pragma"), *quoted = directive(line, "include");
	const char *closing = quoted && *quoted == '"' ? strchr(quoted + 1, '"') : NULL;
	autofree char *name = NULL;
	autofree char *path = NULL;

	if (pragma && after_prefix(pragma, "once") && !file->once) {
		struct digest_hex hex = digest_hex(&file->content);

		file->once = true;
		text_printf(f->out, "#ifndef ONCE_%s\n#define ONCE_%s\n", hex.string, hex.string);
		add_marker(f->out, number + 1, file->name);
		return 0;
	}
	if (closing) {
		name = strndup(quoted + 1, (size_t)(closing - quoted - 1));
		if (!name)
			return fail_memory(f->err);
		if (find_header(f, file->path, name, &path) < 0)
			return failure(f->err);
	}
	if (path) {
		if (add_file(f, path, name, file) < 0)
			return failure(f->err);
		add_marker(f->out, number, file->name);
		line = closing + 1;
	}
	text_add_line(f->out, line);
	return 0;
}

static int add_file(struct flattener *f, const char *path, const char *name,
		    const struct open_file *includer)
{
	struct open_file file = { .path = path, .name = name, .includer = includer };
	autotext text = { 0 };
	bool in_comment = false;
	char *rest, *line;

	file.depth = includer ? includer->depth + 1 : 0;
	if (file.depth > MAX_DEPTH)
		return fail_input(f->err, "%s: headers are nested over %d deep", name, MAX_DEPTH);
	if (file_read_text(path, MAX_SOURCE_BYTES, &text, f->err) < 0)
		return failure(f->err);
	/* A source may include the header that `get` makes for it. */
	if (!includer || !after_prefix(text_string(&text), "/* A config for "))
		overwrite_forbid(path);
	f->bytes_read += text.length;
	if (f->bytes_read > MAX_BYTES_READ)
		return fail_input(f->err, "%s: its includes read over %zu MiB", name,
				  MAX_BYTES_READ >> 20);
	file.content = digest_of(text_string(&text), text.length);
	/* Headers that include each other do so under guards, which would skip this one. */
	for (; includer; includer = includer->includer)
		if (digest_equal(&includer->content, &file.content))
			return 0;
	add_marker(f->out, 1, name);
	rest = text.data;
	for (size_t number = 1; rest && *rest && (line = strsep(&rest, "\n")); number++) {
		if (in_comment)
			text_add_line(f->out, line);
		else if (add_line(f, &file, line, number) < 0)
			return failure(f->err);
		in_comment = ends_in_comment(line, in_comment);
		if (f->out->length > MAX_SOURCE_BYTES)
			return fail_input(f->err, "%s is over %zu MiB with its headers", name,
					  MAX_SOURCE_BYTES >> 20);
	}
	text_add(f->out, file.once ? "#endif\n" : "");
	return text_check(f->out, f->err);
}

int include_flatten(const char *task_path, const char *name, json_t *include_dirs, struct text *out,
		    struct error *err)
{
	struct flattener flattener = { task_path, include_dirs, out, .err = err };
	autofree char *path = path_beside(task_path, name);

	return path ? add_file(&flattener, path, name, NULL) : fail_memory(err);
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
