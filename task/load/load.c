#include "task/load/load.h"

#include "base/file.h"
#include "base/overwrite.h"
#include "task/parse/bundle.h"
#include "task/source/files.h"
#include "task/t1/t1.h"

#define MAX_TASK_FILE_BYTES ((size_t)16 << 20)

int task_parse(json_t *bundle, struct task **out, struct error *err)
{
	autojson *translated = NULL;

	if (!t1_recognise(bundle))
		return task_from_bundle(bundle, out, err);
	if (t1_translate(bundle, NULL, &translated, err) < 0)
		return failure(err);
	return task_from_bundle(translated, out, err);
}

static int make_bundle(json_t *document, const char *path, json_t **out, struct error *err)
{
	if (t1_recognise(document))
		return t1_translate(document, path, out, err);
	*out = json_incref(document);
	return bundle_files(document, path, err);
}

int task_load(const char *path, struct task **out, struct error *err)
{
	autojson *document = NULL;
	autojson *bundle = NULL;
	autotext text = { 0 };

	if (file_read_text(path, MAX_TASK_FILE_BYTES, &text, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	if (json_parse(text_string(&text), text.length, &document, err) < 0 ||
	    make_bundle(document, path, &bundle, err) < 0 || task_parse(bundle, out, err) < 0)
		return fail_at(err, "%s", path);
	return 0;
}
