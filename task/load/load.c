#include "task/load/load.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "base/paths.h"
#include "task/parse/definition.h"
#include "task/source/files.h"
#include "task/t1/t1.h"
#include "task/toolchain/pkg_config.h"

#define MAX_TASK_FILE_BYTES ((size_t)16 << 20)

int task_parse(json_t *definition, struct task **out, struct error *err)
{
	autojson *translated = NULL;

	if (!t1_recognise(definition))
		return task_from_definition(definition, out, err);
	if (t1_translate(definition, NULL, &translated, err) < 0)
		return failure(err);
	return task_from_definition(translated, out, err);
}

/* Makes the path that follows @flag in @string absolute, since builds run in a directory of theirs.
 */
static int anchor(json_t *string, const char *flag, const char *task_path, struct error *err)
{
	autofree char *path = path_beside(task_path, json_string_value(string) + strlen(flag));
	autofree char *dir = path ? path_beside(path, ".") : NULL;
	autofree char *real = dir ? realpath(dir, NULL) : NULL;
	autofree char *word = NULL;

	if (!real)
		return fail_errno_as(err, ERR_INPUT, "cannot find %s", json_string_value(string));
	word = format_string("%s%s/%s", flag, real, basename(path));
	return word && json_string_set(string, word) == 0
		       ? 0
		       : fail_input(err, "%s: the path must be UTF-8", path);
}

static int anchor_paths(json_t *document, const char *task_path, struct error *err)
{
	json_t *libraries = json_object_get(document, "libraries");
	json_t *word = json_object_get(document, "compiler");
	size_t i;

	if (pattern_matches("[!/ ]*([! ])/*", json_string_value(word)) &&
	    anchor(word, "", task_path, err) < 0)
		return failure(err);
	json_array_foreach(libraries, i, word)
		if (pattern_matches("[!/-]*@(/*|.a|.so|.so.*)", json_string_value(word)) &&
		    anchor(word, "", task_path, err) < 0)
			return failure(err);
	json_array_foreach(json_object_get(document, "options"), i, word)
		if (libraries && pattern_matches("-L[!/]*", json_string_value(word)) &&
		    anchor(word, "-L", task_path, err) < 0)
			return failure(err);
	return 0;
}

static int make_definition(json_t *document, const char *path, json_t **out, struct error *err)
{
	if (t1_recognise(document))
		return t1_translate(document, path, out, err);
	*out = json_incref(document);
	if (pkg_config_resolve(document, err) < 0)
		return fail_at(err, "pkg_config");
	if (anchor_paths(document, path, err) < 0)
		return failure(err);
	return inline_files(document, path, err);
}

int task_load(const char *path, struct task **out, struct error *err)
{
	autojson *document = NULL;
	autojson *definition = NULL;
	autotext text = { 0 };

	if (file_read_text(path, MAX_TASK_FILE_BYTES, &text, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	if (json_parse(text_string(&text), text.length, &document, err) < 0 ||
	    make_definition(document, path, &definition, err) < 0 ||
	    task_parse(definition, out, err) < 0)
		return fail_at(err, "%s", path);
	return 0;
}
