#include "task/source/files.h"

#include <sodium.h>

#include "base/file.h"
#include "base/overwrite.h"
#include "base/paths.h"
#include "task/source/read.h"

#define MAX_DATA_BYTES ((size_t)32 << 20)

/* The object in @definition that holds contents by name, made if need be. */
static json_t *contents_in(json_t *definition, const char *name)
{
	if (!json_object_get(definition, name))
		json_object_set_new(definition, name, json_object());
	return json_object_get(definition, name);
}

/* True for a name that is given, and whose content the file does not carry itself. */
static bool needs_reading(json_t *definition, const char *field, const char *name)
{
	json_t *contents = json_object_get(definition, field);

	return *name &&
	       (!contents || (json_is_object(contents) && !json_object_get(contents, name)));
}

int inline_source(json_t *definition, const char *task_path, const char *name, struct error *err)
{
	autojson *headers = json_object();
	autojson *text = NULL;

	if (!needs_reading(definition, "files", name))
		return 0;
	if (source_read(definition, task_path, name, &text, headers, err) < 0 ||
	    (json_object_size(headers) > 0 &&
	     json_put(contents_in(definition, "headers"), name, STEAL(headers), err) < 0))
		return failure(err);
	return json_put(contents_in(definition, "files"), name, STEAL(text), err);
}

int inline_data(json_t *definition, const char *task_path, const char *name, struct error *err)
{
	autofree char *path = path_beside(task_path, name);
	autofree char *encoded = NULL;
	autotext raw = { 0 };
	size_t size;

	if (!needs_reading(definition, "data", name))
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
	return json_put(contents_in(definition, "data"), name, json_string(encoded), err);
}

/* Fields of the wrong type are passed over here, for task_parse() to report. */
int inline_files(json_t *definition, const char *task_path, struct error *err)
{
	static const char *const functions[] = { "reference", "init", "verify" };
	json_t *arg, *name;
	size_t i;

	if (inline_source(definition, task_path, json_get_string(definition, "source"), err) < 0)
		return fail_at(err, "source");
	json_array_foreach(json_object_get(definition, "sources"), i, name)
		if (json_is_string(name) &&
		    inline_source(definition, task_path, json_string_value(name), err) < 0)
			return fail_at(err, "sources[%zu]", i);
	for (i = 0; i < ARRAY_SIZE(functions); i++)
		if (inline_source(
			    definition, task_path,
			    json_get_string(json_object_get(definition, functions[i]), "source"),
			    err) < 0)
			return fail_at(err, "%s", functions[i]);
	json_array_foreach(json_object_get(definition, "args"), i, arg)
		if (inline_data(definition, task_path, json_get_string(arg, "file"), err) < 0 ||
		    inline_data(definition, task_path,
				json_get_string(json_object_get(arg, "expect"), "file"), err) < 0)
			return fail_at(err, "args[%zu]", i);
	return 0;
}
