#include "task/load/task_file.h"

#include <sodium.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "task/include.h"
#include "task/t1/t1.h"
#include "task/task.h"

#define MAX_TASK_FILE_BYTES ((size_t)16 << 20)
#define MAX_DATA_BYTES ((size_t)32 << 20)

/* The object in @bundle that holds contents by name, made if need be. */
static json_t *shelf(json_t *bundle, const char *name)
{
	if (!json_object_get(bundle, name))
		json_object_set_new(bundle, name, json_object());
	return json_object_get(bundle, name);
}

/* True for a name that is given, and whose content the file does not carry itself. */
static bool needs_reading(json_t *bundle, const char *shelf_name, const char *name)
{
	json_t *contents = json_object_get(bundle, shelf_name);

	return *name &&
	       (!contents || (json_is_object(contents) && !json_object_get(contents, name)));
}

int bundle_source(json_t *bundle, const char *task_path, const char *name, struct error *err)
{
	autotext bytes = { 0 };
	autotext text = { 0 };

	if (!needs_reading(bundle, "files", name))
		return 0;
	if (include_flatten(task_path, name, json_object_get(bundle, "include_dirs"), &bytes, err) <
	    0)
		return failure(err);
	text_add_escaped(&text, text_string(&bytes));
	if (text_check(&text, err) < 0)
		return failure(err);
	return json_put(shelf(bundle, "files"), name, json_string(text_string(&text)), err);
}

int bundle_data(json_t *bundle, const char *task_path, const char *name, struct error *err)
{
	autofree char *path = path_beside(task_path, name);
	autofree char *encoded = NULL;
	autotext raw = { 0 };
	size_t size;

	if (!needs_reading(bundle, "data", name))
		return 0;
	if (!path)
		return fail_memory(err);
	if (file_read(path, MAX_DATA_BYTES, &raw, err) < 0)
		return failure(err);
	overwrite_forbid(path);
	size = sodium_base64_encoded_len(raw.length, sodium_base64_VARIANT_ORIGINAL);
	encoded = malloc(size);
	if (!encoded)
		return fail_memory(err);
	sodium_bin2base64(encoded, size, (const unsigned char *)text_string(&raw), raw.length,
			  sodium_base64_VARIANT_ORIGINAL);
	return json_put(shelf(bundle, "data"), name, json_string(encoded), err);
}

/* Fields of the wrong type are passed over here, for task_parse() to report. */
static int bundle_files(json_t *bundle, const char *path, struct error *err)
{
	json_t *arg;
	size_t i;

	if (bundle_source(bundle, path, json_get_string(bundle, "source"), err) < 0)
		return fail_at(err, "source");
	if (bundle_source(bundle, path,
			  json_get_string(json_object_get(bundle, "reference"), "source"), err) < 0)
		return fail_at(err, "reference");
	json_array_foreach(json_object_get(bundle, "args"), i, arg)
		if (bundle_data(bundle, path, json_get_string(arg, "file"), err) < 0 ||
		    bundle_data(bundle, path,
				json_get_string(json_object_get(arg, "expect"), "file"), err) < 0)
			return fail_at(err, "args[%zu]", i);
	return 0;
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
