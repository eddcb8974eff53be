#include "task/load/load.h"

#include "base/file.h"
#include "base/overwrite.h"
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

static int make_definition(json_t *document, const char *path, json_t **out, struct error *err)
{
	if (t1_recognise(document))
		return t1_translate(document, path, out, err);
	*out = json_incref(document);
	if (pkg_config_resolve(document, err) < 0)
		return fail_at(err, "pkg_config");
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
